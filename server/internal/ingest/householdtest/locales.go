package householdtest

import (
	"strings"

	"github.com/finfence/finfence/shared/money"
)

// locale contains the formats and descriptions of one country's banks. Each []string of templates lists alternatives for
// generator.describe. All names are invented, except for well-known chains and payment services.
type locale struct {
	country                   string
	currency, foreignCurrency money.Currency
	exchangeRate              float64
	bankFormats               []format
	walletFormats             []format
	// people are the holder, the landlord, three payees and then the payers.
	people, shops     []string
	utility, interest string

	salary, purchase, refund, toPerson, fromPerson   []string
	toSavings, fromChecking, toChecking, fromSavings []string
	cardPaymentOut, cardPaymentIn, loanPayment       []string
	walletDebit, walletCredit, toBroker, toForeign   []string
}

func split(list string) []string { return strings.Split(list, "|") }

var locales = []locale{
	{
		country: "US", currency: "USD", foreignCurrency: "EUR", exchangeRate: 0.92,
		bankFormats: []format{formatCSV, formatOFX}, walletFormats: []format{formatVenmo, formatCashApp, formatPayPal},
		people:  split("DANA WHITLOCK|R OKONKWO|SAM PRUITT|LENA VOSS|T NAKAMURA|CARL IBSEN|MIRA SOLIS|J ABERNATHY"),
		shops:   split("KROGER 0412|STARBUCKS 1100|TARGET 00021|SHELL OIL 5744|NETFLIX.COM|MARLOW AND FINCH|TST* QUILLON|SQ *OKRA & EMBER|HOLLIS BROS 12 DAYTON OH|VERDIGRIS LLC DAYTON OH|ZUZU LANE|BRAMBLEWICK"),
		utility: "MIAMI VALLEY ELECTRIC", interest: "INTEREST PAID",
		salary:         split("NORTHWIND LABS PAYROLL PPD|NORTHWIND LABS DES:QUICKBOOKS ID:{ref}"),
		purchase:       split("DEBIT CARD PURCHASE {name}|POS {ref} {name}|{name}"),
		refund:         split("DEBIT CARD CREDIT {name}|MDSE RTN {name}|{name}"),
		toPerson:       split("ZELLE TO {name} {ref}|ONLINE TRANSFER TO {name}|BILL PAY {name}"),
		fromPerson:     split("ZELLE FROM {name} {ref}|TRANSFER FROM {name}|RTP RCVD {name}"),
		toSavings:      split("ONLINE TRANSFER TO SAV ...{mask} #{ref}|HARBORLIGHT FCU P2P {holder}|W/D HOME BANKING {ref}"),
		fromChecking:   split("DEPOSIT|EXT TRNSFR {holder}|RECUR CR {ref}"),
		toChecking:     split("WITHDRAWAL TO XXXXXX{mask}|REQUESTED TRANSFER TO {holder}"),
		fromSavings:    split("HARBORLIGHT FCU ACH {holder}|ONLINE TRANSFER FROM SAV ...{mask}"),
		cardPaymentOut: split("CHASE CREDIT CRD AUTOPAY {ref}|TD BANK NA WEBPMT {ref}|COSTCO ANYWHERE VISA|FNBO ONLINE {ref}"),
		cardPaymentIn:  split("AUTOMATIC PAYMENT - THANK|INTERNET PYMT RCVD|ACH CR FROM ACCT {mask}"),
		loanPayment:    split("AUTO LOAN PMT {ref}|LAKESHORE MOTOR CR {ref}"),
		walletDebit:    split("{name} PAYMENT {ref} WEB ID: 3264681992|{name} INST XFER {ref}"),
		walletCredit:   split("{name} CASHOUT PPD ID: 5264681992|{name} TRANSFER {ref}"),
		toBroker:       split("FID BKG SVC LLC MONEYLINE|ALDERGATE SEC ACH {ref}"),
		toForeign:      split("INTL WIRE OUT {holder} {ref}|FX ORDER {ref}"),
	},
	{
		country: "GB", currency: "GBP", foreignCurrency: "EUR", exchangeRate: 1.17,
		bankFormats: []format{formatCSV, formatOFX}, walletFormats: []format{formatPayPal},
		people:  split("P ASHDOWN|H GREAVES|N OYELARAN|B TREMAYNE|K DHILLON|F MCALISTER|O PENHALE|I CROFTON"),
		shops:   split("SAINSBURYS S/MKTS LEEDS|BOOTS 1100 LEEDS|TESCO STORES 2231|PRET A MANGER|JOHN LEWIS|THACKRAY & DAUGHTER LEEDS|ZETTLE_*WHARFEDALE|OLLERTON YARD|SUMUP *KIPPAX|NUMBER NINETEEN OTLEY"),
		utility: "OCTOPUS ENERGY DD", interest: "GROSS INTEREST",
		salary:         split("CALDERWORKS LTD SALARY|CALDERWORKS LTD BGC"),
		purchase:       split("CARD PAYMENT TO {name}|{name} )))"),
		refund:         split("CREDIT FROM {name}|{name} VIS CR"),
		toPerson:       split("{name} FPO {ref}|TRANSFER TO {name}"),
		fromPerson:     split("{name} FPI {ref}|FASTER PAYMENTS RECEIPT FROM {name}"),
		toSavings:      split("{holder} RAINY DAY STO|TO A/C {mask} VIA MOBILE"),
		fromChecking:   split("{holder} BGC|NOMINATED ACCOUNT RECEIPT"),
		toChecking:     split("PAID OUT {holder}|TFR {mask}"),
		fromSavings:    split("{holder} FPI {ref}|PENNINE BS {holder}"),
		cardPaymentOut: split("AMERICAN EXP 3700 BP|TESCO BANK DD|NEWDAY LTD {ref}|SAINSBURYS BANK DD"),
		cardPaymentIn:  split("PAYMENT RECEIVED - THANK YOU|DIRECT DEBIT PAYMENT|DD RECEIVED WITH THANKS"),
		loanPayment:    split("BLACK HORSE DD|CAR LOAN {ref}"),
		walletDebit:    split("{name} PAYMENT DD|{name} {ref}"),
		walletCredit:   split("{name} FPI {ref}"),
		toBroker:       split("ALDERGATE CLIENT AC|ALDERGATE ISA {ref}"),
		toForeign:      split("INTL PYMT {holder}|CURRENCY ORDER {ref}"),
	},
	{
		country: "DE", currency: "EUR", foreignCurrency: "CHF", exchangeRate: 0.95,
		bankFormats: []format{formatCounterpartyCSV, formatCAMT}, walletFormats: []format{formatPayPal},
		people:  split("Jana Oberholt|Uwe Kettner|Timo Brandstetter|Elif Karaca|Nils Rehbein|Ute Lindqvist|Piet Hagedorn|Rosa Wendt"),
		shops:   split("REWE Markt 4411|dm-drogerie markt|ALDI SUED|Zalando|Deutsche Bahn|Kleinschmidt u. Söhne|Haus Tannengrün|SumUp *Werkraum|Fa. Nettelbeck|Zum Alten Fährmann"),
		utility: "Stadtwerke Abschlag Strom", interest: "Habenzinsen",
		salary:         split("Weserwerk GmbH Lohn/Gehalt|Weserwerk GmbH Abrechnung {ref}"),
		purchase:       split("Kartenzahlung {name}|{name}//Bremen/DE"),
		refund:         split("Gutschrift {name}|{name} Retoure {ref}"),
		toPerson:       split("Überweisung {name}|{name} Echtzeit {ref}"),
		fromPerson:     split("Gutschrift {name}|{name} Danke"),
		toSavings:      split("Dauerauftrag {holder} Notgroschen|{holder} Rücklage"),
		fromChecking:   split("{holder} Notgroschen|Eingang Referenzkonto"),
		toChecking:     split("Auszahlung Referenzkonto|{holder} Entnahme"),
		fromSavings:    split("{holder} Urlaub|Gutschrift {holder}"),
		cardPaymentOut: split("Kreditkartenabrechnung {ref}|Hanseatic Bank Einzug {ref}|Advanzia {ref}|VISA ABR. {mask}"),
		cardPaymentIn:  split("Ausgleich Kreditkarte|Einzug des Rechnungsbetrags|Saldoübernahme"),
		loanPayment:    split("Darlehen Rate {ref}|Autobank Rate {ref}"),
		walletDebit:    split("{name} Europe {ref} Ihr Einkauf|Lastschrift {name} {ref}"),
		walletCredit:   split("{name} Europe Abbuchung vom Konto {ref}"),
		toBroker:       split("{holder} Depot|Sparplan Verrechnungskonto"),
		toForeign:      split("Auslandsauftrag {holder}|AZV {ref}"),
	},
	{
		country: "PL", currency: "PLN", foreignCurrency: "EUR", exchangeRate: 0.23,
		bankFormats: []format{formatCSV, formatCAMT}, walletFormats: []format{formatPayPal},
		people:  split("ANNA WRZESIEŃ|MAREK DOLATA|OLA KRUPA|PIOTR ŻUREK|EWA SOBCZAK|JAN MIKOŁAJCZYK|IGA BARAN|LECH CIEŚLAK"),
		shops:   split("BIEDRONKA 3312|ZABKA Z4410|ORLEN STACJA 41|ROSSMANN 210|ALLEGRO|PHU WIKLINA POZNAN|U STASZKA POZNAN|GRZYBEK SP Z O O|MODRZEW|FHU KORMORAN"),
		utility: "ENEA FAKTURA ZA PRĄD", interest: "KAPITALIZACJA ODSETEK",
		salary:         split("WARTAPOL WYNAGRODZENIE|WARTAPOL PENSJA {ref}"),
		purchase:       split("ZAKUP PRZY UŻYCIU KARTY {name}|TRANSAKCJA KARTĄ {name}"),
		refund:         split("ZWROT ZAKUPU {name}|UZNANIE {name}"),
		toPerson:       split("PRZELEW WYCHODZĄCY {name}|BLIK NA TELEFON {name}"),
		fromPerson:     split("PRZELEW PRZYCHODZĄCY {name}|BLIK OD {name}"),
		toSavings:      split("PRZELEW WŁASNY {ref}|ZLECENIE STAŁE {holder}"),
		fromChecking:   split("WPŁATA NA CEL|PRZELEW PRZYCHODZĄCY {holder}"),
		toChecking:     split("WYPŁATA Z CELU|PRZELEW WYCHODZĄCY {holder}"),
		fromSavings:    split("ZASILENIE KONTA {holder}|PRZELEW WEWNĘTRZNY {mask}"),
		cardPaymentOut: split("SPŁATA KARTY {mask}|RĘCZNA SPŁATA ZADŁUŻENIA|AUTOMATYCZNA SPŁATA {ref}"),
		cardPaymentIn:  split("SPŁATA - DZIĘKUJEMY|WPŁATA NA RACHUNEK KARTY|UZNANIE RACHUNKU"),
		loanPayment:    split("RATA KREDYTU {ref}"),
		walletDebit:    split("DOŁADOWANIE {name} {ref}|{name} {ref}"),
		walletCredit:   split("PRZELEW PRZYCHODZĄCY {name}"),
		toBroker:       split("ZASILENIE RACHUNKU MAKLERSKIEGO|DOM MAKLERSKI {ref}"),
		toForeign:      split("WYMIANA WALUT {ref}|PRZELEW WALUTOWY {holder}"),
	},
	{
		country: "FI", currency: "EUR", foreignCurrency: "SEK", exchangeRate: 11.3,
		bankFormats: []format{formatCounterpartyCSV, formatOFX}, walletFormats: []format{formatPayPal},
		people:  split("KOSKELA AINO|RAUTIO VEIKKO|LEHMUS SAARA|NIEMELÄ OTSO|HALME PIHLA|TUOMI EERO|SALMELA VENLA|KIVI ILMARI"),
		shops:   split("K-MARKET KALLIO|PRISMA ITIS|LIDL HELSINKI|HSL MOBIILI|ALKO 2140|TMI HAVUKKA|PUOTI PIHLAJA|VILLA VANAMO OY|KULMAKUPPILA|NAAVA JA KAARNA"),
		utility: "HELEN OY E-LASKU", interest: "TALLETUSKORKO",
		salary:         split("SAARISTOTEK OY PALKKA"),
		purchase:       split("KORTTIOSTO {name}|{name}"),
		refund:         split("PALAUTUS {name}|HYVITYS {name}"),
		toPerson:       split("TILISIIRTO {name}|{name}"),
		fromPerson:     split("PANO {name}|{name} VIITEMAKSU"),
		toSavings:      split("OMA SIIRTO|TILISIIRTO {holder}"),
		fromChecking:   split("SÄÄSTÖ|PANO {holder}"),
		toChecking:     split("OTTO {holder}|SIIRTO KÄYTTÖTILILLE"),
		fromSavings:    split("{holder}|OMALTA TILILTÄ"),
		cardPaymentOut: split("LUOTTOKORTTILASKU {ref}|POHJOLAN RAHOITUS E-LASKU|KORTTIYHTIÖ OYJ {ref}"),
		cardPaymentIn:  split("SUORITUS|MAKSUSUORITUS KIITOS|LYHENNYS"),
		loanPayment:    split("LAINAN LYHENNYS {ref}"),
		walletDebit:    split("VERKKOMAKSU {name} {ref}|{name}"),
		walletCredit:   split("PANO {name} EUROPE"),
		toBroker:       split("ARVO-OSUUSTILI {ref}|SALKKU {holder}"),
		toForeign:      split("ULKOMAANMAKSU {holder}|VALUUTTAMAKSU {ref}"),
	},
}

package table_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
)

func FuzzCSV(f *testing.F) {
	seeds := []string{mintExport, monarchExport, ynabExport, actualExport, printedPages, "Date,Description,Amount,Category,Account\n",
		"01/02/24;A;1.250\n03/02/24;B;2.500\n", "Date,Text,Amount\n2024-03-14,Caf\xe9 de la gare,-1.00\n"}
	statementtest.Fuzz(f, "", slices.Concat(seeds, slices.Sorted(maps.Values(layouts)), slices.Sorted(maps.Values(twoDates)))...)
}

// Each of these files contains the same transactions: an inflow of 1,250.00 on
// 14 March 2024, and outflows of 42.10 on the 15th and 7.00 on the 18th.
var layouts = map[string]string{
	"plain":                  "Date,Description,Amount\n2024-03-14,Acme,1250.00\n2024-03-15,Grocer,-42.10\n2024-03-18,Bus,-7\n",
	"month first, brackets":  "Date,Payee,Amount\n3/14/24,Acme,\"$1,250.00\"\n3/15/24,Grocer,($42.10)\n3/18/24,Bus,($7.00)\n",
	"tabs, trailing minus":   "Datum\tText\tBetrag\n14.03.24\tAcme\t1.250,00\n15.03.24\tGrocer\t42,10-\n18.03.24\tBus\t7,00-\n",
	"pipes, compact dates":   "20240314|Acme|1250,00\n20240315|Grocer|-42,10\n20240318|Bus|-7,00\n",
	"posting date preferred": "Value date,Posted,Details,Amount\n11/03/2024,14/03/2024,Acme,1250\n12/03/2024,15/03/2024,Grocer,-42.1\n13/03/2024,18/03/2024,Bus,-7\n",
	"German, titles and flags": "Umsätze Girokonto;\nKontostand vom 18.03.2024:;1.200,90 EUR\n\nBuchung;Valuta;Empfänger;Währung;Umsatz; \n" +
		"14.03.2024;13.03.2024;Acme;EUR;1.250,00;H\n15.03.2024;13.03.2024;Markt;EUR;42,10;S\n18.03.2024;13.03.2024;Bus;EUR;7,00;S\n" +
		"18.03.2024;;Endsaldo;EUR;1.200,90;H\n",
	"Dutch, af and bij": "\"Datum\",\"Naam / Omschrijving\",\"Rekening\",\"Tegenrekening\",\"Af Bij\",\"Bedrag (EUR)\"\n" +
		"\"20240314\",\"Acme\",\"NL00BANK0000000001\",\"NL00BANK0000000002\",\"Bij\",\"1250,00\"\n" +
		"\"20240315\",\"Markt\",\"NL00BANK0000000001\",\"\",\"Af\",\"42,10\"\n\"20240318\",\"Bus\",\"NL00BANK0000000001\",\"\",\"Af\",\"7,00\"\n",
	"French, signed debits": "Date;Libellé;Débit euros;Crédit euros\n14 mars 2024;Acme;;1\u202f250,00\n15 mars 2024;Marché;-42,10;\n18 mars 2024;Bus;-7,00;\nTotal;;-49,10;1 250,00\n",
	"Brazilian, balance rows": "Data,Histórico,Número do documento,Valor\n13/03/2024,Saldo Anterior,0,10.00\n14/03/2024,Acme,771,1250.00\n" +
		"15/03/2024,Mercado,772,-42.10\n18/03/2024,Onibus,773,-7.00\n18/03/2024,S A L D O,0,1210.90\n",
	"Swedish, valuta is money": "Bokföringsdag;Belopp;Rubrik;Saldo;Valuta\n2024/03/14;1250,00;Acme;1250,00;SEK\n2024/03/15;−42,10;Ica;1207,90;SEK\n2024/03/18;−7,00;Buss;1200,90;SEK\n",
	"Polish":                   "#Data operacji;#Opis operacji;#Kwota;\n2024-03-14;Acme;1 250,00 PLN;\n2024-03-15;Sklep;-42,10 PLN;\n2024-03-18;Bus;-7,00 PLN;\n",
	"Russian, a declined row": "Дата операции;Статус;Сумма операции;Валюта операции;Сумма платежа;Валюта платежа;Описание\n14.03.2024 10:00:00;OK;1250,00;RUB;1250,00;RUB;Acme\n" +
		"15.03.2024 11:00:00;OK;-0,50;USD;-42,10;RUB;Shop\n16.03.2024 11:00:00;FAILED;-9,00;RUB;-9,00;RUB;Shop\n18.03.2024 09:00:00;OK;-7,00;RUB;-7,00;RUB;Bus\n",
	"Chinese":                 "交易时间,交易对方,收/支,金额(元)\n2024年3月14日 10:00,公司,收入,¥1250.00\n2024年3月15日 10:00,超市,支出,¥42.10\n2024年3月18日 10:00,公交,支出,¥7.00\n",
	"Indian, Cr and Dr":       "Txn Date,Particulars,Amount,Balance\n14-Mar-24,Acme,\"1,250.00 Cr\",\"1,01,250.00\"\n15-Mar-24,Shop,42.10 Dr,\"1,01,207.90\"\n18-Mar-24,Bus,7.00 Dr,\"1,01,200.90\"\n",
	"only credits are marked": "Date,Description,Amount\n14 Mar 2024,Acme,1250.00 CR\n15 Mar 2024,Shop,42.10\n18 Mar 2024,Bus,7.00\n",
	"only credits have signs": "Date,Description,Amount\n14 Mar 2024,Acme,+1250.00\n15 Mar 2024,Shop,42.10\n18 Mar 2024,Bus,7.00\n",
	"unsigned, by type":       "Date,Type,Description,Amount\n\"March 14th, 2024\",Deposit,Acme,1250.00\n\"March 15th, 2024\",Purchase,Shop,42.10\n\"March 18th, 2024\",Withdrawal,Bus,7.00\n",
	"unsigned, by balance":    "Date,Description,Amount,Balance\n2024-03-01,Opening balance,,0.00\n2024-03-14,Acme,1250.00,1250.00\n2024-03-15,Shop,42.10,1207.90\n2024-03-18,Bus,7.00,1200.90\n",
	"card, charges positive":  "Trans. Date,Post Date,Description,Amount\n03/12/2024,03/14/2024,INTERNET PAYMENT - THANK YOU,-1250.00\n03/13/2024,03/15/2024,Shop,42.10\n03/13/2024,03/18/2024,Bus,7.00\n",
	"card, credits negative":  "Status,Date,Description,Debit,Credit\nCleared,03/14/2024,ONLINE PAYMENT,,-1250.00\nCleared,03/15/2024,Shop,42.10,\nCleared,03/18/2024,Bus,7.00,\n",
	"card, no header, debt":   "03/14/2024,PAYMENT - THANK YOU,,1250.00,0.00\n03/15/2024,Shop,42.10,,42.10\n03/18/2024,Bus,7.00,,49.10\n",
	"no header, zeros":        "03/14/2024,0,Acme,0,1250.00,1250.00\n03/15/2024,101,Shop,42.10,0,1207.90\n03/18/2024,102,Bus,7.00,0,1200.90\n",
	"no header, id and stars": "0012345678;\"14/03/2024\";\"1250.00\";\"*\";\"\";\"Acme\"\n0012345678;\"15/03/2024\";\"-42.10\";\"*\";\"1041\";\"Shop\"\n0012345678;\"18/03/2024\";\"-7.00\";\"*\";\"\";\"Bus\"\n",
	"unknown language":        "Siku;Maelezo;Kiasi;Salio\n14/03/2024;Acme;1250.00;1300.00\n15/03/2024;Duka;-42.10;1257.90\n18/03/2024;Basi;-7.00;1250.90\n",
	"fee in its own column": "Type,Started Date,Completed Date,Description,Amount,Fee,Currency,State,Balance\nTOPUP,2024-03-13 09:00:00,2024-03-14 09:00:00,Acme,1250,0,EUR,COMPLETED,1250\n" +
		"CARD_PAYMENT,2024-03-14 09:00:00,2024-03-15 09:00:00,Shop,-42,0.10,EUR,COMPLETED,1207.90\nCARD_PAYMENT,2024-03-16 09:00:00,,Shop,-5,0,EUR,REVERTED,\n" +
		"CARD_PAYMENT,2024-03-17 09:00:00,2024-03-18 09:00:00,Bus,-7,0,EUR,COMPLETED,1200.90\n",
	"gross, fee and net": "Date,Time,Name,Currency,Gross,Fee,Net\n14/03/2024,10:00:00,Acme,GBP,1260.00,-10.00,1250.00\n15/03/2024,10:00:00,Shop,GBP,-42.10,0.00,-42.10\n18/03/2024,10:00:00,Bus,GBP,-7.00,0.00,-7.00\n",
	"foreign amounts":    "Date,Payee,Amount (Foreign Currency),Type Foreign Currency,Amount (EUR)\n2024-03-14,Acme,,,1250.0\n2024-03-15,Shop,-50.0,USD,-42.1\n2024-03-18,Bus,-6.0,GBP,-7.0\n",
	"stray quotes":       "Date,Description,Amount\n2024-03-14,\"Acme,1250.00\n2024-03-15,\"The \"Big\" Shop\" ,-42.10\n2024-03-18,12\" sub,-7.00\n",
	"two lines in a cell": "Date,Description,Amount\n2024-03-14,\"Acme\nsalary\",1250.00\n2024-03-15,Shop,-42.10\n" +
		",continued,\nDate,Description,Amount\n2024-03-18,Bus,-7.00\n,,1200.90\n",
	"serial dates":      "Date,Description,Amount\n45365,Acme,1.25E+03\n45366,Shop,-42.099999999999994\n45369.5,Bus,-7\n",
	"shops named Total": "Date,Description,Amount\n2024-03-14,Balance transfer,1250.00\n2024-03-15,TOTAL,-42.10\n2024-03-18,New Balance,-7.00\n",
	"date printed once": "Date,Details,Paid out,Paid in,Balance\n14 Mar 24,Acme,,1250.00,1250.00\n15 Mar 24,Rate change,,,1250.00\n,Shop,42.10,,1207.90\n18 Mar 24,Bus,7.00,,1200.90\n",
	"times and a comma": "Date,Amount,Description\n2024-03-14T23:30:00-08:00,1250.00,Acme\n2024-03-15T00:10:00Z,-42.10,Shop, the big one\n2024-03-18T12:00:00.123+0530,-7.00,Bus\n",
	"a broker": "Date,Action,Symbol,Quantity,Amount,Settlement Date\n03/14/2024,Sell,WRLD,-10,$1250.00,03/16/2024\n03/14/2024,Split,WRLD,20,,\n" +
		"03/15/2024,Buy,WRLD,1,-$42.10,03/19/2024\n03/18/2024,Fee,,,-$7.00,\n",
	"no header, quantities": "2024-03-14,Sell,-300,1250.00\n2024-03-15,Buy,2,-42.10\n2024-03-18,Buy,1,-7.00\n",
	"two balances":          "EUR\t20240314\t0,00\t1250,00\t1250,00\tAcme\nEUR\t20240315\t1250,00\t1207,90\t-42,10\tShop\nEUR\t20240318\t1207,90\t1200,90\t-7,00\tBus\n",
	"Swiss, in CHF":         "Datum;Text;Gutschrift in CHF;Lastschrift in CHF\n'14.03.2024;Acme;1'250.00;\n'15.03.2024;Markt;;-42.1\n'18.03.2024;Bus;;-7\n",
	"a summary below": "Date,Narration,Withdrawal,Deposit\n14/03/24,Acme,,1250.00\n15/03/24,Shop,42.10,\n18/03/24,Bus,7.00,\n" +
		"Opening Balance,,Debits,Credits\n10.00,,49.10,1250.00\n",
	"the price and the charge":       "Datum;Handelaar;Bedrag;Munt;Bedrag in EUR\n14/03/2024;Acme;1250,00;EUR;1250,00\n15/03/2024;Shop;-46,00;USD;-42,10\n18/03/2024;Bus;-7,00;EUR;-7,00\n",
	"the balance picks the amount":   "Date,Text,Amount,Amount booked,Balance\n2024-03-14,Acme,1250.00,1250.00,1250.00\n2024-03-15,Shop,-46.00,-42.10,1207.90\n2024-03-18,Bus,-7.00,-7.00,1200.90\n",
	"two pairs of sides":             "记账日期,摘要,交易金额(收入),交易金额(支出),记账金额(收入),记账金额(支出)\n2024-03-14,工资,1250.00,,1250.00,\n2024-03-15,消费,,6.00,,42.10\n2024-03-18,消费,,7.00,,7.00\n",
	"parts of a batch":               "Date;Texte;Sous-montant;Débit;Crédit;Solde\n14.03.2024;Acme;;;1250.00;1250.00\n15.03.2024;Ordre;;42.10;;1207.90\n15.03.2024;Loyer;-40.00;;;\n18.03.2024;Bus;;7.00;;1200.90\n",
	"fees left out":                  "Direction,Created on,Finished on,Fee amount,Amount (after fees),Payee\nIN,2024-03-13,2024-03-14,2.00,1250.00,Acme\nOUT,2024-03-15,2024-03-15,0.10,42.00,Shop\nOUT,2024-03-18,2024-03-18,0,7.00,Bus\n",
	"a fee alone":                    "Date,Text,Money In,Money Out,Fee,Balance\n2024-03-14,Acme,1250.00,,,1250.00\n2024-03-15,Shop,,-42.00,-0.10,1207.90\n2024-03-18,Admin,,,-7.00,1200.90\n",
	"memo rows":                      "Date,Name,Status,Net,Balance Impact\n03/14/2024,Acme,Completed,1250.00,Credit\n03/14/2024,Shop,Completed,-42.10,Memo\n03/15/2024,Shop,Completed,-42.10,Debit\n03/18/2024,Bus,Completed,-7.00,Debit\n",
	"two minus signs, weekdays":      "03/14/2024  Thu,Acme,--1250.00\n03/15/2024  Fri,Shop,-42.10\n03/18/2024 9 AM,Bus,-7.00\n",
	"no header, a balance line":      "14/03/2024;1250;Virement;;Acme\n15/03/2024;-42,1;Carte;;Shop\n18/03/2024;-7;Carte;;Bus\n20/03/2024;1200,9;;00000 111111B\n",
	"an empty second table":          "Buchungstag;Text;Umsatz\noffen;Kiosk;-3,00\n14.03.2024;Acme;1250,00\n15.03.2024;Markt;-42,10\n18.03.2024;Bus;-7,00\n\nBuchungstag;Umsatztag;Text;Umsatz\nKeine Umsätze vorhanden.\n",
	"Total under one date":           "Date,Details,Paid out,Paid in,Balance\n14 Mar 24,Acme,,1250.00,1250.00\n15 Mar 24,Rate change,,,1250.00\n,Total Wine,42.10,,1207.90\n18 Mar 24,Bus,7.00,,1200.90\n,Total,49.10,1250.00,1200.90\n",
	"tildes, a tag first":            "<b>Payee</b>~Date~Amount\nAcme~14/03/2024~1250.00\nShop~15/03/2024~-42.10\nBus~18/03/2024~-7.00\n",
	"a dated total":                  "Date,Text,Amount\n2024-03-14,Acme,1250.00\n2024-03-15,Shop,-42.10\n2024-03-18,Bus,-7.00\n2024-03-31,Total for March,1200.90\n",
	"balances by name and type":      "Date,Type,Text,Amount\n2024-03-01,Opening balance,Main,5.00\n2024-03-14,In,Acme,1250.00\n2024-03-15,Out,Shop,-42.10\n2024-03-18,Out,Bus,-7.00\n2024-03-31,,Closing ledger balance,1205.90\n",
	"payments beside purchases":      "Date,Text,Payments,Purchases\n03/14/2024,Acme,1250.00,\n03/15/2024,Shop,,42.10\n03/18/2024,Bus,,7.00\n",
	"accounts named as sides":        "Date,Debit account,Credit account,Amount,Type,Text\n14/03/2024,101,102,1250.00,credit,Acme\n15/03/2024,102,103,42.10,debit,Shop\n18/03/2024,102,104,7.00,debit,Bus\n",
	"a third side":                   "Date,In main currency,Income,Expense,Text\n14/03/2024,1250.00,1250.00,,Acme\n15/03/2024,42.10,,42.10,Shop\n18/03/2024,7.00,,7.00,Bus\n",
	"a flag for the balance":         "Date,Text,Balance,Dr/Cr,Amount,Dr/Cr\n14/03/2024,Acme,1250.00,CR,1250.00,CR\n15/03/2024,Shop,1207.90,CR,42.10,DR\n18/03/2024,Bus,1200.90,CR,7.00,DR\n",
	"local amount first":             "Date,Name,Local amount,Amount\n14/03/2024,Acme,1250.00,1250.00\n15/03/2024,Shop,-50.00,-42.10\n18/03/2024,Bus,-7.00,-7.00\n",
	"a sort code":                    "Date,Sort Code,Details,Amount\n14/03/2024,11-22-33,Acme,1250.00\n15/03/2024,11-22-33,Shop,-42.10\n18/03/2024,11-22-33,Bus,-7.00\n",
	"six digits, year first":         "Datum;Text;Belopp\n240314;Acme;1250,00\n240315;Ica;-42,10\n240318;Buss;-7,00\n",
	"six digits, no header":          "140324;Acme;1250,00\n150324;Markt;-42,10\n180324;Bus;-7,00\n",
	"six digits beside a time":       "Date,Time,Text,Amount\n031424,101112,Acme,1250.00\n031524,111213,Shop,-42.10\n031824,121011,Bus,-7.00\n",
	"six digits that are no date":    "Date,Batch date,Text,Amount\n2024-03-14,010203,Acme,1250.00\n2024-03-15,010204,Shop,-42.10\n2024-03-18,010205,Bus,-7.00\n",
	"six digits beside serial dates": "45365,200415,Acme,1250.00\n45366,200415,Shop,-42.10\n45369,200415,Bus,-7.00\n",
	"a date in three columns":        "Day,Month,Year,Text,Amount\n14,3,2024,Acme,1250.00\n15,3,2024,Shop,-42.10\n18,March,2024,Bus,-7.00\n",
	"a year of its own":              "Year,Date,Text,Amount\n2024,14 Mar,Acme,1250.00\n2024,15 Mar,Shop,-42.10\n2024,18 Mar,Bus,-7.00\n",
	"a date, and its parts":          "Date,Year,Month,Day,Text,Amount\n2024-03-14,2024,3,Thu,Acme,1250.00\n2024-03-15,2024,3,Fri,Shop,-42.10\n2024-03-18,2024,3,Mon,Bus,-7.00\n",
	"Unix dates":                     "Thu Mar 14 23:04:05 2024,Acme,1250.00\nFri Mar 15 00:10:00 PDT 2024,Shop,-42.10\nMon Mar 18 09:00:00 +0100 2024,Bus,-7.00\n",
	"a column of zeros":              "Date,Text,Amount abroad,Amount charged here\n2024-03-14,Acme,0,1250.00\n2024-03-15,Shop,-50,-42.10\n2024-03-18,Bus,0,-7.00\n",
	"amounts that take turns":        "Datum;Text;Betrag raus;Betrag rein;Saldo\n14.03.2024;Gehalt;0,00;1250,00;1250,00\n15.03.2024;Miete;42,10;0,00;1207,90\n18.03.2024;Bus;7,00;0,00;1200,90\n",
	"one name over two columns":      "Date,Text,Rate,Change,,Balance,\n2024-03-14,Acme,1.10,EUR,1250.00,EUR,1250.00\n2024-03-15,Shop,1.20,EUR,-42.10,EUR,1207.90\n2024-03-18,Bus,1.30,EUR,-7.00,EUR,1200.90\n",
	"the balance names the currency": "Date,Text,Amount,Amount in USD,Balance (EUR)\n2024-03-14,Acme,1250.00,1360.00,\n2024-03-15,Shop,-42.10,-45.90,\n2024-03-18,Bus,-7.00,-7.60,1200.90\n",
	"two files joined":               "\ufeff\"Date\",Text,Amount\n2024-03-14,Acme,1250.00\n\ufeff\"Date\",Text,Amount\n2024-03-15,Shop,-42.10\n2024-03-18,Bus,-7.00\n",
	"titles on each page":            "Account,55501234\nPage,,1\nDate,Text,Amount\n2024-03-14,Acme,1250.00\n2024-03-15,Shop,-42.10\nAccount,55501234\nPage,,2\nDate,Text,Amount\n2024-03-18,Bus,-7.00\n",
	"a section for each side":        "Deposits\nDate,Text,Amount\n2024-03-14,Acme,1250.00\n\nWithdrawals\nDate,Text,Amount\n2024-03-15,Shop,42.10\nDate,Text,Amount\n2024-03-18,Bus,7.00\n",
	"sections after an empty column": ",Date,Text,Amount\n,Deposits,,\n,2024-03-14,Acme,1250.00\n,Withdrawals,,\n,2024-03-15,Shop,42.10\n,2024-03-18,Bus,7.00\n",
	"one name for amount and balance": "Date;Libellé;Solde;Compte;Solde\n14/03/2024;Salaire;1250,00;Joint;1200.90\n15/03/2024;Achat;-42,10;Joint;1200.90\n" +
		"18/03/2024;Bus;-7,00;Joint;1200.90\n",
	"Danish value date":  "Dato;Tekst;Beløb;Valørdato\n14.03.2024;Acme;1250,00;15.03.2024\n15.03.2024;Butik;-42,10;18.03.2024\n18.03.2024;Bus;-7,00;18.03.2024\n",
	"Portuguese totals":  "Data;Descrição;Débito;Crédito\n14-03-2024;Acme;;1250,00\n15-03-2024;Loja;42,10;\n18-03-2024;Metro;7,00;\n;Totais;49,10;1250,00\n",
	"Korean totals":      "거래일,내용,출금,입금\n2024-03-14,급여,,1250\n2024-03-15,마트,42.10,\n2024-03-18,버스,7,\n총계,,49.10,1250\n",
	"order in the title": "Date (DD/MM/YY),Description,Amount\n14/03/24,Acme,1250.00\n15/03/24,Shop,-42.10\n18/03/24,Bus,-7.00\n",
}

func TestLayout_InfersEachVariant(t *testing.T) {
	for name, text := range layouts {
		t.Run(name, func(t *testing.T) {
			file := statementtest.Parse(t, text)
			assert.Equal(t, []string{"2024-03-14 1250.00", "2024-03-15 -42.10", "2024-03-18 -7.00"}, statementtest.FormatRows(file))
			require.Len(t, file.Accounts, 1)
			assert.Equal(t, strings.HasPrefix(name, "card"), file.Accounts[0].Type == statement.Credit, "whether it is a card")
			for _, row := range file.Accounts[0].Rows {
				assert.NotEmpty(t, row.Description)
			}
		})
	}
}

// In each of these the first column is the posting date, and the second is named by the key.
var twoDates = map[string]string{
	"Transaction date": "02/04/2024;31/03/2024;Acme;9.00\n03/04/2024;02/04/2024;Shop;-2.00\n03/04/2024;03/04/2024;Bus;-1.00\n",
	"Value date": "14.03.2024;14.03.2024;A;-1.00\n15.03.2024;13.03.2024;B;-2.00\n18.03.2024;18.03.2024;C;-3.00\n" +
		"19.03.2024;20.03.2024;D;-4.00\n",
	"Interest date": "2024-03-12;2024-03-12;A;-1.00\n2024-03-13;2024-03-14;B;2.00\n2024-03-15;2024-03-15;C;-3.00\n" +
		"2024-03-18;2024-03-18;D;-4.00\n",
	"Statement date": "2024-03-12;2024-03-31;A;-1.00\n2024-03-13;2024-03-31;B;-2.00\n2024-03-15;2024-03-31;C;-3.00\n" +
		"2024-03-18;2024-03-31;D;-4.00\n2024-04-02;2024-04-30;E;-5.00\n",
}

func TestDates_FindsPostingDateWithoutHeader(t *testing.T) {
	for other, text := range twoDates {
		expected := statementtest.FormatRows(statementtest.Parse(t, "Posting date;"+other+";Text;Amount\n"+text))
		var reversed strings.Builder
		for line := range strings.Lines(text) {
			cells := strings.Split(strings.TrimSpace(line), ";")
			slices.Reverse(cells)
			reversed.WriteString(strings.Join(cells, ";") + "\n")
		}
		assert.Equal(t, expected, statementtest.FormatRows(statementtest.Parse(t, text)), other)
		assert.Equal(t, expected, statementtest.FormatRows(statementtest.Parse(t, reversed.String())), other)
	}
}

package table

import "github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"

// Column names that banks use. A column's values determine whether it contains dates, numbers or text, and these
// keywords only choose among columns of one type, so "Valuta" can be a date in Germany and a currency in Sweden.

// Dates.
var (
	dateWords = keyword.NewList(`*date*, dt, day, time, timestamp, when, posted, created, *datum*, dato, *dato, data, datas, fecha*, dia, *tag, buchung, verbucht, gebucht, finished,
		valuta, wertstellung, wert, *dag, bokført, bogført, bokförd, *päivä*, pvm, kuupäev, tarih*, tanggal, tarikh, ngày, f valor, kelte,
		*nap*, дата, ημερομηνία, ημ νία, *תאריך*, *تاريخ*, *วันที่*, *日*, *时间*, *時間*, *일자*, *일시*, *날짜*, *거래일*`)
	postingWords = keyword.NewList(`post*, book*, clear*, complet*, finished, settle*, process*, buchung*, gebucht, verbucht, verreken*, *boek*, verwerk*, bokf*, bogf*, *compta*, *contab*,
		*księgow*, *zaúčt*, kirjaus*, könyvel*, *knjiž*, *проводк*, *记账*, *入账*`)
	yearWords       = keyword.NewList("=year, =yyyy, =jahr, =jaar, =année, =año, =ano, =anno, =år, =rok, =год, =年, =년")
	monthWords      = keyword.NewList("=month, =mm, =monat, =maand, =mois, =mes, =mese, =månad, =måned, =miesiąc, =месяц, =月, =월")
	dayWords        = keyword.NewList("=day, =dd, =date, =tag, =datum, =dag, =jour, =dia, =giorno, =dzień, =день, =日, =일")
	settlementWords = keyword.NewList("*settle*, règlement, liquida*, regolamento, abwicklung*, likvid*")
	valueDateWords  = keyword.NewList(`valu*, val, dateval*, valeur, valor, valør*, wert*, maturity, splatnost*, *起息*, rente*, ränte*, interest, arvo*, walut*, érték*, due, beleg*, effective, updated, statement, start*`)
)

// Numbers.
var (
	amountWords = keyword.NewList(`*amount*, amt, *betrag*, umsatz, *bedrag*, montant*, importe*, importo, import, monto, valor, montante, quantia, *belopp*,
		*beløb*, *beløp*, *määrä*, summa*, summe, suma, kwota, částka, čiastka, objem, *összeg*, iznos, znesek, tutar*, miktar, jumlah, nominal, số tiền,
		upphæð, сумма, сума, ποσό, *סכום*, *مبلغ*, *จำนวนเงิน*, *金额*, *金額*, *금액*, net, netto`)
	weakAmountWords   = keyword.NewList("value, sum, total, gross, brutto, price, cost, movimiento, mutasi, cantidad, ammontare, wartość, obrat, turnover, proceeds, cash flow, netcash, mutatie, =change, =änderung")
	billedAmountWords = keyword.NewList("net, netto, bill*, settle*, account currency, *buchungsbetrag*, *rachunku*, *účtu*, *счета*, *карты*, платежа, *חיוב*, *记账*, *入账*")
	debitWords        = keyword.NewList(`debit*, debet*, dr, withdraw*, out, *outflow*, outgoing*, paidout, moneyout, spent, expense*, charge, charges, =purchases, payment, payments, soll,
		*belastung*, ausgang*, ausgehend*, ausgabe*, lastschrift, af, uit, cargo*, retiro*, debe, gasto*, egreso*, salida*, saída*, addebit*, dare, uscit*, dépense*, retrait*, sortie*,
		uttag, ut, hævet, obciąż*, wydatk*, výdaj*, terhelés, borç, isplata, ghi nợ, расход*, списан*, дебет, χρέωση, *חובה*, *مدين*, *ถอน*,
		*支出*, *出金*, *引出*, *引き出*, *支払*, *借方*, *提款*, *출금*, *찾으신*`)
	creditWords = keyword.NewList(`credit*, kredit*, cr, deposit*, in, *inflow*, incoming*, paidin, moneyin, received, receipts, income, lodgement*, haben, gutschrift*,
		eingang*, eingehend*, einnahme*, bij, abono*, haber, ingreso*, entrada*, accredit*, avere, entrat*, recette*, dépôt*, entrée*, insättning*, inn, innskudd, indsat,
		uznani*, wpływ*, příj*, jóváírás, alacak, uplata, ghi có, приход*, поступлен*, зачислен*, кредит, πίστωση, *זכות*, *دائن*, *ฝาก*,
		*收入*, *存入*, *入金*, *預入*, *預け入*, *預り*, *預かり*, *贷方*, *입금*, *맡기신*`)
	balanceWords = keyword.NewList(`*balance*, balanță, bal, *saldo*, solde, sold, kontostand, guthaben, disponible, *zůstatek*, zostatok, egyenleg, bakiye, likutis, atlikums, jääk,
		stanje, staða, baki, số dư, running total, остаток, баланс, залишок, салдо, υπόλοιπο, *יתרה*, *رصيد*, *คงเหลือ*, *余额*, *餘額*, *残高*, *잔액*`)
	feeWords            = keyword.NewList("fee, fees, commission, gebühr*, frais, comisión, komisj*, prowizja, poplat*, комиссия")
	taxWords            = keyword.NewList("=tax, =taxes, =amount tax, =withholding tax, =steuer, =steuern")
	originalAmountWords = keyword.NewList("orig*, foreign, local, *fremd*, ursprüng*, oorspr*, étrang*, target, exchange to")
	centWords           = keyword.NewList("cents, pence, pennies, minor units")
	// netOfFeeWords identify an amount that excludes its fee.
	netOfFeeWords = keyword.NewList("after fee*, excl fee*, excluding fee*, without fee*")
	// auxiliaryNumberWords identify a number that is not the amount charged to the account.
	auxiliaryNumberWords = keyword.NewList(`orig*, foreign, intl, international, local, *fremd*, ursprüng*, oorspr*, étrang*, estera, utländsk*, původní, exchange, fx, rate, *kurs*, koers, taux, cambio,
		hold, blocked, blokad*, reserved, pending, target, split, tax, vat, cashback, reward*, points, quantity, shares, units, limit, number, no, nr, num, id, ref*, code, *nummer, iban, zip, compensation`)
	quantityWords = keyword.NewList("quantity, qty, shares, units, stück*, anzahl, aantal, antal, antall, quantité, quantità, quantidade")
	securityWords = keyword.NewList("symbol*, ticker, isin, cusip, security, instrument, asset, investment")
	isinWords     = keyword.NewList("isin")
	priceWords    = keyword.NewList("price")
	actionWords   = keyword.NewList("action, activity, side, buy sell, trans code, =transaction, transaktion*, opération*, operación, operazione")
	checkWords    = keyword.NewList("check*, cheque*, chq*, scheck*")
	mccWords      = keyword.NewList("*mcc*, sic")
)

// Text.
var (
	payeeWords = keyword.NewList(`payee*, merchant, merchant name, =name, counterparty, counter party, beneficiary, recipient, vendor, partner name, partner neve, other party, =from, =to,
		*empfänger*, *auftraggeber, begünstigter*, name zahlungsbeteiligter, zahlungspflichtige*, naam, naam tegenpartij, bénéficiaire, tiers, beneficiario, comercio,
		estabelecimento, mottagare, mottaker, modtager, saaja*, maksaja, kontrahent*, odbiorca, nadawca, název protiúčtu, protistrana, gavėjas, saņēmējs,
		получатель, контрагент, *בית עסק*, *交易对方*, *店名*, *가맹점*`)
	payerWords               = keyword.NewList("=from, =sender, =source name, payer, debtor, zahlungspflichtige*, =auftraggeber, =nadawca, =maksaja, =avsändare")
	recipientWords           = keyword.NewList("=to, =target name, payee, recipient, receiver, creditor, beneficiary, *empfänger*, =odbiorca, =saaja, =mottagare, *对方户名*")
	counterpartyAccountWords = keyword.NewList("iban, tegenrekening*, gegenkonto*, kontonummer*, protiúč*, counter account, contra account, other party account, *对方账号*")
	fundingSourceWords       = keyword.NewList("funding source, payment source, *付款方式*, *支付方式*")
	descriptionWords         = keyword.NewList(`*descri*, desc, detail*, narrati*, particulars, transaction remarks, text, title, purpose, reason, message, =transaction, =transactions, =activity, =item, =label,
		*verwendungszweck*, vwz*, *text, beschreibung, *omschrijving*, mededeling*, libell*, intitulé, communication, nature, motif, concepto, movimiento*, detalle*, glosa,
		causale, dettagli*, histórico, lançamento, beskriv*, *tekst*, rubrik, forklaring, transaktion, meddelande, viesti, selitys, selgitus, opis*, tytuł*, popis*, zpráva*,
		közlemény, részletek, detalii, açıklama, paskirtis, keterangan, uraian, nội dung, mô tả, описание, назначение*, опис, основание, περιγραφή, *תיאור*, *פרטים*, *بيان*,
		*รายละเอียด*, *รายการ*, *摘要*, *内容*, *說明*, *说明*, *商品*, *적요*, *내용*`)
	referenceWords     = keyword.NewList("memo, reference, ref, ref1, ref2, ref3, referen*, info*, action, *备注*, *備考*")
	originalWords      = keyword.NewList("original description, original statement, originaldescription, originalstatement")
	noteWords          = keyword.NewList("=note, =notes, =comment, =comments, =notiz, =notizen, =kommentar, =notitie, =nota, =notas, =poznámka, =メモ")
	tagWords           = keyword.NewList("=tags, =labels, =label s, =etiquetas")
	categoryWords      = keyword.NewList("=category, =category name, =kategorie, =kategori, =kategoria, =catégorie, =categoria, =categorie, =категория")
	groupWords         = keyword.NewList("=category group, =categorygroup, =master category, =parent category")
	subcategoryWords   = keyword.NewList("=subcategory, =sub category, =unterkategorie, =sous catégorie, =subcategoria")
	statusWords        = keyword.NewList("*status*, state, estado, stato, statut, état, contabilizzazione, info, pending, статус, *状态*")
	balanceImpactWords = keyword.NewList("balance impact, auswirkung auf guthaben, impact sur le solde, repercusiones en el saldo, impatto sul saldo, effect op saldo")
	directionWords     = keyword.NewList("direction, sens, sign, segno, signo, d c, c d, d k, k d, s h, dr cr, cr dr, dc, af bij, *收 支*")
	typeWords          = append(keyword.NewList("*type*, typ*, tipo, art, umsatzart, laji, indicator, flag, тип"), directionWords...)
	// notDirectionWords identify columns in which "Credit" or "IN" is a card type or a location.
	notDirectionWords = keyword.NewList("=card, card type, account type, method, paid with, funding, country, region, province")
	idWords           = keyword.NewList(`=id, fitid, transaction id, transactionid, txn id, tran id, unique id, record id, transaction number, transaction reference, reference number,
		identificador, id pohybu, id transakce, n de transaction, transaktionscode, arkistointitunnus, *交易单号*`)
	accountWords = keyword.NewList(`=account, =account name, =accountname, =account number, =accountnumber, =account no, =account id, =iban, =iban bban, =konto, =kontonummer,
		=auftragskonto, =iban auftragskonto, =rekening, =rekeningnummer, =compte, =numéro de compte, =cuenta, =conta, =conto, =bank account, =posted account`)
	// counterpartyDetailWords exclude columns such as "Merchant city" and "Beneficiary IBAN" from the description.
	counterpartyDetailWords = keyword.NewList("city, state, zip, country, address, iban, bic, account, *konto*, id, code, category, type, number, bank")
	cardWords               = keyword.NewList("card no, card number, card member, cardmember, card holder, cardholder, card used, *kreditkarte*, kartennummer")
	bankOnlyWords           = keyword.NewList("iban, bic, *gegenkonto*, tegenrekening*, value date, value dt, wertstellung, valutadatum, date valeur, fecha valor, sort code, mandat*, cheque*, check*")
)

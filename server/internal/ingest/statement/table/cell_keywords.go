package table

import (
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// Cell values that banks use.

// Direction, stated by a flag or implied by the transaction type.
var (
	debitFlags = keyword.NewList(`=d, =dr, =db, =dbit, =deb, =debit, =debet, =débito, =s, =soll, =af, =out, =outgoing, =outflow, =expense, =exp, =transfer out, =belastung, =ausgang, =cargo,
		=debe, =dare, =addebito, =saída, =borç, =дебет, =расход, =списание, =支出, =借, =出金, =출금`)
	creditFlags = keyword.NewList(`=c, =cr, =crdt, =cred, =credit, =crédito, =k, =kredit, =kreedit, =h, =haben, =bij, =in, =incoming, =inflow, =income, =transfer in, =gutschrift, =eingang,
		=abono, =haber, =avere, =accredito, =entrada, =alacak, =кредит, =приход, =пополнение, =收入, =贷, =入金, =입금`)
	neutralFlags = keyword.NewList("=neutral, =不计收支, =其他")
	paperFlags   = keyword.NewList("=check, =dslip") // they occur among flags, for checks and deposit slips
	outflowTypes = keyword.NewList("debit, sale, purchase*, withdraw*, fee, fees, atm, pos, check, cheque, card payment, bill payment, transfer out, sent, achat, compra, kauf")
	inflowTypes  = keyword.NewList("deposit*, refund*, return, payroll, salary, dividend*, cashback, top up, topup, transfer in, received, interest earned, =credit, ach credit, direct credit, credit interest, cash interest, interest on cash, interest from cash")

	// In a broker's table, where a sale is an inflow.
	buyTypes           = keyword.NewList("buy, bought, purchase, open position, savings plan, sparplan, kauf, koop, aankoop, köp, kjøp, køb, achat, compra, acquisto, *买入*")
	sellTypes          = keyword.NewList("sell, sold, sale, position closed, verkauf, verkoop, sälj, salg, vente, venta, venda, vendita, *卖出*")
	exactTradeTypes    = keyword.NewList("=buy, =sell, =bought, =sold")
	shareTransferTypes = keyword.NewList("stock, share*, securit*, transfer, reinvest*, scrip") // paid in shares, though named a dividend or a deposit
	reversalTypes      = keyword.NewList("cancel*, revers*, correct*, storn*, fee, fees, tax, commission")
)

// Descriptions that imply a direction.
var (
	autopayTexts = keyword.NewList("autopay*, auto pay, automatic payment, directpay, =payment received, =payment, =internet payment, =online payment, =mobile payment")
	// barePaymentTexts name no payee, so among a card's charges they are payments to the card.
	barePaymentTexts = keyword.NewList("=autopay*, =auto pay*, =automatic payment*, =directpay*, =payment, =payment received*, =internet payment, =online payment, =mobile payment")
	refundTexts      = keyword.NewList("refund, *erstattung, remboursement, reembolso, devolución, rimborso, *退货*, *退款*")
	cardTitles       = keyword.NewList("credit card, creditcard, *kreditkarte*, carte de crédit, tarjeta de crédito, cartão de crédito, carta di credito, kreditkort")
)

// Titles above a table.
var (
	accountTitles         = keyword.NewList("account, acct, iban, *konto*, *rekening*, compte, cuenta, conto, conta")
	phoneTitles           = keyword.NewList("call, phone, tel, telefon*")
	ambiguousAccountTypes = keyword.NewList("current, debit, cash") // they indicate a type only next to a word for "account"
	pendingHeadings       = keyword.NewList("=pending, =pending transactions, =authorizations, =vorgemerkte umsätze")
	outflowHeadings       = keyword.NewList("=withdrawals, =debits, =withdrawals and debits, =withdrawals and other debits, =checks, =purchases, =fees, =expenses, =money out")
	inflowHeadings        = keyword.NewList("=deposits, =credits, =deposits and credits, =deposits and other credits, =payments and credits, =income, =money in")
)

// Statuses.
var (
	pendingStatuses = keyword.NewList(`pending, =authorized, =authorised, =authorization, =processing, =hold, =on hold, =reserved, =unposted, *vorgemerkt*, ausstehend, =offen, en attente,
		pendiente, pendente, in sospeso, non contabilizzato, da contabilizzare, в обработке, reserverat, reservert, reserveret, venter, varaus, in behandeling`)
	voidStatuses = keyword.NewList(`declined, denied, failed, rejected, =reverted, =cancelled, =canceled, payment cancel*, =void, =voided, =expired, =memo, =abgelehnt, =storniert, =refusé,
		=annulé, =rechazado, =cancelado, =geweigerd`)
	// closedStatuses are void unless the row has a funding source. Then it was paid, and its refund is another row.
	closedStatuses = keyword.NewList("=交易关闭")
)

// walletBalanceNames are the funding sources and destinations that denote the wallet itself.
var walletBalanceNames = keyword.NewList("balance, guthaben, =your cash, =余额, =账户余额, =零钱")

// openingLabels identify the balance before a statement's first row.
var openingLabels = keyword.NewList(`opening balance, beginning balance, starting balance, initial balance, previous balance, brought forward, balance forward, b f,
	saldovortrag, anfangsbestand, anfangssaldo, alter kontostand, beginsaldo, ancien solde, solde initial, solde précédent, saldo anterior, saldo inicial, saldo iniziale,
	ingående saldo, saldo początkowe, počáteční zůstatek, likutis pradžiai, algsaldo, sākuma atlikums, входящий остаток, 繰越`)

// totalWords identify an undated row as a total or a balance.
var totalWords = keyword.NewList("*total*, totais, totaux, sum, *summe*, summa, suma, somme, totaal, *gesamt*, *razem*, celkem, yhteensä, toplam, итого, всего, *合计*, *合計*, *합계*, 총계, 소계")

// accountTypeWords maps keywords in an account's name to its type.
var accountTypeWords = []struct {
	words keyword.List
	kind  statement.AccountType
}{
	{keyword.NewList("checking, chequing, current, debit, *giro*"), statement.Checking},
	{keyword.NewList("saving*, *spar*, *spaar*, épargne, livret, ahorro*, money market"), statement.Savings},
	{keyword.NewList("loan, mortgage"), statement.Loan},
	{keyword.NewList("brokerage, invest*, ira, 401k, 401 k, roth, depot"), statement.Investment},
	{keyword.NewList("card, visa, mastercard, amex, american express, =credit, *kreditkarte*"), statement.Credit},
	{keyword.NewList("=cash, wallet, petty cash, bargeld"), statement.Cash},
}

// InferAccountType returns the type that an account's name implies, or "".
func InferAccountType(name string) statement.AccountType {
	folded := keyword.Fold(name)
	for _, candidate := range accountTypeWords {
		if candidate.words.Match(folded) {
			return candidate.kind
		}
	}
	return ""
}

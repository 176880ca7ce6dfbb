package householdtest

import (
	"cmp"
	"strconv"
)

// walletNames contains the name under which each payment service appears in a bank's descriptions.
var walletNames = map[format]string{formatVenmo: "VENMO", formatCashApp: "CASH APP", formatPayPal: "PAYPAL", formatRevolut: "REVOLUT", formatWise: "WISE"}

func renderBroker(p period) []byte {
	return encodeCSV("Run Date,Action,Symbol,Description,Quantity,Price,Commission,Amount,Cash Balance", p.posted, func(e *Entry) []string {
		var action, symbol, quantity, price string
		switch e.kind {
		case kindTrade:
			action = "YOU BOUGHT"
			quantity = "1"
			if e.Amount > 0 {
				action = "YOU SOLD"
				quantity = "-1"
			}
			symbol = e.Description[:4]
			price = p.Currency.Format(max(e.Amount+e.Fee, -e.Amount-e.Fee))
		case kindDividend:
			action = "DIVIDEND RECEIVED"
			symbol = e.Description[:4]
		default:
			action = "Electronic Funds Transfer Received"
		}
		return []string{
			string(e.Date), action, symbol, cmp.Or(e.Description, "No Description"), quantity, price, p.Currency.Format(e.Fee),
			p.Currency.Format(e.Amount), p.Currency.Format(e.balance),
		}
	})
}

func renderVenmo(p period) []byte {
	formatSigned := func(amount int64) string {
		if amount < 0 {
			return "- $" + p.Currency.Format(-amount)
		}
		return "+ $" + p.Currency.Format(amount)
	}
	return encodeCSV("ID,Datetime,Type,Status,Note,From,To,Amount (total),Amount (fee),Funding Source,Destination", p.posted, func(e *Entry) []string {
		prefix := []string{strconv.Itoa(e.id), string(e.Date) + "T18:22:05"}
		amount := formatSigned(e.Amount)
		switch {
		case e.kind == kindCashOut && e.Fee > 0:
			return append(prefix, "Instant Transfer", "Issued", "", "", "", amount, formatSigned(-e.Fee), "", "Visa *9034")
		case e.kind == kindCashOut:
			return append(prefix, "Standard Transfer", "Issued", "", "", "", amount, "", "", "Example Bank *"+e.Counterpart.Account.getMask())
		case e.Amount > 0:
			return append(prefix, "Payment", "Complete", "tickets", e.Description, "Account Holder", amount, "", "", "Venmo balance")
		default:
			return append(prefix, "Payment", "Complete", "dinner", "Account Holder", e.Description, amount, "", cmp.Or(e.fundingSource, "Venmo balance"), "")
		}
	})
}

func renderCashApp(p period) []byte {
	return encodeCSV("Transaction ID,Date,Transaction Type,Currency,Amount,Fee,Net Amount,Status,Notes,Name of sender/receiver,Account", p.posted, func(e *Entry) []string {
		rowType := "Sent P2P"
		source := cmp.Or(e.fundingSource, "Your Cash")
		if e.kind == kindCashOut {
			rowType = "Cash out"
			source = "Visa Debit 9034"
		} else if e.Amount > 0 {
			rowType = "Received P2P"
		}
		return []string{
			strconv.Itoa(e.id), string(e.Date), rowType, string(p.Currency), p.Currency.Format(e.Amount + e.Fee), p.Currency.Format(-e.Fee),
			p.Currency.Format(e.Amount), "COMPLETE", "", e.Description, source,
		}
	})
}

func renderPayPal(p period) []byte {
	rowTypes := map[entryKind]string{kindPayment: "General Payment", kindFunding: "Bank Deposit to PP Account", kindCashOut: "General Withdrawal"}
	return encodeCSV("Date,Time,TimeZone,Name,Type,Status,Currency,Gross,Fee,Net,Transaction ID,Balance", p.posted, func(e *Entry) []string {
		return []string{
			string(e.Date), "10:00:00", "GMT", e.Description, rowTypes[e.kind], "Completed", string(p.Currency), p.Currency.Format(e.Amount + e.Fee),
			p.Currency.Format(-e.Fee), p.Currency.Format(e.Amount), "7AA" + strconv.Itoa(e.id), p.Currency.Format(e.balance),
		}
	})
}

func renderRevolut(p period) []byte {
	return encodeCSV("Type,Product,Started Date,Completed Date,Description,Amount,Fee,Currency,State,Balance", p.posted, func(e *Entry) []string {
		rowType := "Card Payment"
		description := e.Description
		if e.kind == kindFunding {
			rowType = "Topup"
			description = "Top-up by *9034"
		}
		timestamp := string(e.Date) + " 09:00:00"
		return []string{rowType, "Current", timestamp, timestamp, description, p.Currency.Format(e.Amount), "0.00", string(p.Currency), "COMPLETED", p.Currency.Format(e.balance)}
	})
}

func renderWise(p period) []byte {
	return encodeCSV("TransferWise ID,Date,Amount,Currency,Description,Running Balance,Merchant,Total fees,Transaction Details Type", p.posted, func(e *Entry) []string {
		prefix := "CARD-"
		rowType := "CARD"
		merchant := e.Description
		description := "Card transaction issued by " + merchant
		if e.kind == kindFunding {
			prefix = "TRANSFER-"
			rowType = "MONEY_ADDED"
			merchant = ""
			description = "Topped up account"
		}
		return []string{prefix + strconv.Itoa(e.id), string(e.Date), p.Currency.Format(e.Amount), string(p.Currency), description, p.Currency.Format(e.balance), merchant, "0.00", rowType}
	})
}

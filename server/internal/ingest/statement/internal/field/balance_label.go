package field

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// noticeTexts explain why a dated row has no amount.
var noticeTexts = keyword.NewList(`interest rate*, rate change*, exchange rate, exchg rte, notice, please note, reminder, no transactions, account opened, monthly statement, bonus points, reward points,
	hinweis, *zinssatz*, wechselkurs, keine umsätze, *punkte, taux, tipo de cambio, rentewijziging`)

// Labels of dated rows that only state a balance or a total. The whole description must match, because New Balance and
// Total are also merchants.
const (
	closingPhrases = `closing balance, ending balance, end balance, final balance, balance carried forward, endsaldo, schlusssaldo, neuer kontostand,
		eindsaldo, nouveau solde, solde final, saldo final, saldo finale, saldo actual, saldo atual,
		saldo do dia, saldo dia, sdo cta apl automaticas, utgående saldo, slutsaldo, saldo końcowe,
		konečný zůstatek, likutis pabaigai, lõppsaldo, beigu atlikums, исходящий остаток`
	summaryPhrases = `opening balance, beginning balance, starting balance, initial balance, previous balance, balance brought forward, brought forward,
		carried forward, balance forward, balance b f, balance c f, b f, balance,
		daily balance, available balance, turnover, total debits, total credits, subtotal,
		balance previous, opening available balance, closing available balance, saldovortrag, anfangsbestand,
		anfangssaldo, alter kontostand, kontostand, tagessaldo, beginsaldo, ancien solde,
		solde initial, solde précédent, solde, saldo, saldo anterior, saldo inicial,
		saldo iniziale, saldo contabile, saldo disponibile, saldo total disponível dia,
		ingående saldo, saldo początkowe, počáteční zůstatek, likutis pradžiai, apyvarta, algsaldo, käive,
		sākuma atlikums, apgrozījums, входящий остаток, обороты, 繰越`
)

// ignoredLabelWords are skipped, like numbers, as in "Ending balance as of 01/31/2026".
var ignoredLabelWords = strings.Fields("as of on at from the am au al per vom em ledger statement account current")

// labelMatch is the result of looking up a prefix of a description.
type labelMatch struct{ summary, closing bool }

// labelPrefixes contains each phrase without spaces, to match "S A L D O", and every prefix of one, so that most
// descriptions are ruled out by their first word.
var labelPrefixes = func() map[string]labelMatch {
	all := map[string]labelMatch{}
	for _, list := range []string{summaryPhrases, closingPhrases} {
		for text := range strings.SplitSeq(list, ",") {
			key := string(appendLabelKey(nil, text))
			for end := range len(key) {
				if _, known := all[key[:end]]; !known {
					all[key[:end]] = labelMatch{}
				}
			}
			all[key] = labelMatch{summary: true, closing: list == closingPhrases}
		}
	}
	return all
}()

func appendLabelKey(key []byte, text string) []byte {
	for word := range strings.SplitSeq(keyword.Fold(text), " ") {
		if !IsAllDigits(word) && !slices.Contains(ignoredLabelWords, word) {
			key = append(key, word...)
		}
	}
	return key
}

// MatchBalanceLabel reports whether description is only the label of a balance or a total, and whether that is the
// closing balance.
func MatchBalanceLabel(description string) (summary, closing bool) {
	key := make([]byte, 0, 64)
	var found labelMatch
	var possible bool
	for word := range strings.SplitSeq(description, " ") {
		key = appendLabelKey(key, word)
		if found, possible = labelPrefixes[string(key)]; !possible {
			break
		}
	}
	return found.summary, found.closing
}

// IsBalanceLabel reports whether description is only the label of a balance or a total.
func IsBalanceLabel(description string) bool {
	summary, _ := MatchBalanceLabel(description)
	return summary
}

// IsNotice reports whether text is a balance label or a notice, which explains why a dated row has no amount.
func IsNotice(text string) bool {
	return IsBalanceLabel(text) || noticeTexts.Match(keyword.Fold(text))
}

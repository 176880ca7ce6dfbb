package categorize

import (
	"cmp"
	"slices"
)

// counterparty is the business or individual that a descriptor identifies.
type counterparty struct {
	name string
	// span is the words of the descriptor that name was derived from.
	span wordSpan
	evidence
}

// evidence is a category key with its origin. The zero value is no category.
type evidence struct {
	category   string
	source     Source
	confidence Confidence
}

func (c counterparty) isBrand() bool { return c.source == SourceBrand }

// Merchant returns the merchant name in descriptor, without processor prefix, store number, location and
// references: "Blue Door Cafe" for "SQ *BLUE DOOR CAFE 0042 OAKLAND CA". The result can change between releases.
func Merchant(descriptor string) string {
	d := loadDictionary()
	t := newFoldedText(descriptor)
	return d.findCounterparty(&t, d.findCues(&t), region{}).name
}

// findCounterparty identifies the counterparty in t by, in order: a brand in data/brands.txt, a brand in the
// generated table, a trade keyword and the payment processor.
func (d *dictionary) findCounterparty(t *foldedText, found Cues, r region) counterparty {
	if len(t.words) == 0 {
		return counterparty{}
	}
	if found.Has(CuePerson) { // an individual can have a brand's name, such as John Lewis
		return d.findWalletCounterparty(t)
	}
	start, listed := d.findNameStart(t)
	if !listed.isFound() || listed.isCommonWord {
		listed = cmp.Or(listed, d.brands.findAfter(t, start))
	}
	if listed.isFound() && !listed.isCommonWord && !listed.isInexact {
		return d.refineBrand(t, listed, r)
	}
	name := d.findNameField(t, start, r)
	if !listed.isFound() && d.skipBankingWords(t, start) == len(t.words) {
		return counterparty{name: d.formatName(t, name.wordSpan), span: name.wordSpan}
	}
	var generated brandMatch
	if !found.Has(CueTransfer) && !isTransfer(listed.category) { // a transfer usually names an individual
		generated = findGeneratedBrand(t, name, r)
	}
	if party, ok := d.chooseBrand(t, name, listed, generated, r); ok {
		return party
	}
	party := counterparty{name: d.formatName(t, name.wordSpan), span: name.wordSpan, evidence: d.findTrade(t, name)}
	if party.confidence == Weak && found.Has(CueTransfer) {
		party.evidence = evidence{}
	}
	if party.confidence != Certain {
		if processor := d.findProcessorCategory(t, start); processor.confidence > party.confidence {
			party.evidence = processor
		}
	}
	return party
}

// chooseBrand decides between listed, an ambiguous match in data/brands.txt, and generated. Either can be the
// zero match. It returns false if the rest of name indicates that neither is the counterparty.
func (d *dictionary) chooseBrand(t *foldedText, name nameField, listed, generated brandMatch, r region) (counterparty, bool) {
	isMoreSpecific := generated.locality > global && len(generated.key) >= len(listed.key) ||
		generated.locality == global && len(generated.key) > len(listed.key)
	match := listed
	isListed := listed.isFound() && (!isMoreSpecific || generated.category == listed.category || !listed.isCommonWord)
	if !isListed {
		match = generated
	}
	if !match.isFound() {
		return counterparty{}, false
	}
	rest := name
	rest.start = match.span.end
	trade := d.findTrade(t, rest)
	// Fuel stations and hotels append the name of the site, and a fuel station has a shop.
	hasSiteName := match.category == "gas" || match.category == "hotels"
	isConfirmed := trade.category == match.category || match.category == "gas" && trade.category == "groceries"
	isWholeName := d.isBranchSuffix(t, rest.wordSpan)
	isForeign := generated.isFound() && generated.locality == foreign && len(generated.key) >= len(match.key)
	isCertain := !match.isInexact || isWholeName
	switch {
	case !isConfirmed && (trade.confidence == Certain || trade.confidence == Weak && match.isCommonWord && !isWholeName && !hasSiteName),
		!isWholeName && d.classifyWord(t, rest.start)&noiseConnector != 0 && match.isCommonWord,
		!isWholeName && t.hasAmpersandBefore(rest.start):
		return counterparty{}, false
	case isListed:
		isElsewhere := match.isCommonWord && isForeign && generated.category == match.category && r != region{}
		if isElsewhere && !isWholeName && !isConfirmed {
			return counterparty{}, false
		}
		isCertain = isConfirmed || isTransfer(match.category) || isWholeName && !isElsewhere || hasSiteName && generated.locality > foreign
	case isForeign:
		if match.isCommonWord || match.isInexact || len(match.key) < minForeignKey || !isWholeName {
			return counterparty{}, false
		}
		isCertain = false
	case match.isCommonWord:
		isLocal := match.locality > global
		if !isWholeName || !isLocal && d.findTrade(t, name).category != "" {
			return counterparty{}, false
		}
		isCertain = isLocal && name.end < len(t.words) && t.isNumber(name.end) // a store number indicates a chain
	}
	party := counterparty{match.name, match.span, evidence{match.category, SourceBrand, Weak}}
	if isCertain {
		party.confidence = Certain
	}
	return party, true
}

// refineBrand returns the counterparty for match, unless the keyword of another trade follows it. The fuel station,
// pharmacy or café of a retailer has its own category, and "LOWES FOODS" is another brand than Lowe's.
func (d *dictionary) refineBrand(t *foldedText, match brandMatch, r region) counterparty {
	var next *phrase[evidence]
	if match.span.end < len(t.words) {
		next = d.trades.findLongest(t, match.span.end)
	}
	switch {
	case next == nil || next.value.category == match.category:
	case match.category == "groceries" || match.category == "shopping":
		if slices.Contains([]string{"gas", "pharmacy", "coffee", "insurance", "clothing"}, next.value.category) {
			match.category = next.value.category
		}
	default:
		longer := findGeneratedBrand(t, d.findNameField(t, match.span.start, r), r)
		if longer.locality > foreign && longer.span.end > match.span.end && longer.category == next.value.category {
			match = longer
		}
	}
	return counterparty{match.name, match.span, evidence{match.category, SourceBrand, Certain}}
}

// isBranchSuffix reports whether span is empty or contains only what chains append to their name:
// generic words such as "STORE", numbers and a city.
func (d *dictionary) isBranchSuffix(t *foldedText, span wordSpan) bool {
	for i := span.start; i < span.end; i++ {
		if !t.isNumber(i) && d.classifyWord(t, i)&noiseBranch == 0 {
			_, isCity := cityTable.lookup(t.compactOf(wordSpan{start: i, end: span.end}))
			return isCity
		}
	}
	return true
}

// findProcessorCategory returns the category of a processor that serves one trade, such as Toast ("TST*"),
// if its prefix directly precedes word index start.
func (d *dictionary) findProcessorCategory(t *foldedText, start int) evidence {
	if start == 0 {
		return evidence{}
	}
	return d.processors[t.wordAt(start-1)]
}

// findWalletCounterparty returns the other party of a person-to-person payment, or the service if t names none.
func (d *dictionary) findWalletCounterparty(t *foldedText) counterparty {
	start := d.skipBankingWords(t, 0)
	if start == len(t.words) || start > 0 && t.wordAt(start-1) == "INDN" { // INDN labels the account holder
		for i := range t.words {
			if cue := d.cues.findLongest(t, i); cue != nil && cue.value.Has(CuePerson) {
				span := wordSpan{start: i, end: i + cue.countWords()}
				return counterparty{name: d.formatName(t, span), span: wordSpan{start: 0, end: len(t.words)}}
			}
		}
		return counterparty{}
	}
	span := wordSpan{start: start, end: d.findNameEnd(t, start)}
	for i := start + 1; i < span.end; i++ {
		cue := d.cues.findLongest(t, i)
		if word := t.wordAt(i); word == "FOR" || word == "ON" || word == "VISA" || cue != nil && cue.value.Has(CuePerson|CuePayment|CueTransfer) {
			span.end = i
		}
	}
	// The note can state the purpose, but a surname can equal a keyword too.
	trade := d.findTrade(t, nameField{wordSpan: wordSpan{start: start, end: len(t.words)}, keywordEnd: len(t.words)})
	trade.confidence = min(trade.confidence, Weak)
	return counterparty{d.formatName(t, span), span, trade}
}

package categorize

import (
	"embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

//go:embed data/*.txt
var dataFiles embed.FS

// noiseClass is a bit set of the sections of data/noise.txt that contain a word. That file describes each.
type noiseClass uint32

const (
	noiseProcessor noiseClass = 1 << iota
	noiseMonth
	noiseStop
	noisePurpose
	noiseEnding
	noiseLegalForm
	noiseConnector
	noisePreposition
	noiseStreet
	noiseBranch
	noiseDomain
	noiseAbbreviation
	noiseLowercase
	noiseAcronym
	noiseBanking
	noiseRegion
)

var noiseClassesBySection = map[string]noiseClass{
	"processor": noiseProcessor, "month": noiseMonth, "stop": noiseStop, "ending": noiseEnding, "legal_form": noiseLegalForm,
	"connector": noiseConnector, "preposition": noisePreposition, "street": noiseStreet, "branch": noiseBranch,
	"domain": noiseDomain, "abbreviation": noiseAbbreviation, "lowercase": noiseLowercase, "acronym": noiseAcronym,
	"banking": noiseBanking, "region": noiseRegion, "purpose": noisePurpose,
}

// dictionary is the index of the files in data/. It is immutable after loading.
type dictionary struct {
	brands      brandIndex
	trades      phraseIndex[evidence] // by keyword, such as "PIZZA"
	infixes     phraseIndex[evidence] // by the compact form of the keywords that match inside a word
	processors  map[string]evidence   // by prefix, such as "TST"
	cues        phraseIndex[Cues]
	leadIns     phraseIndex[struct{}]
	noise       map[string]noiseClass
	majorCities map[string]bool   // by compact name
	categories  map[string]string // category key by external category name
	codes       map[string]string // category key by merchant category code
}

var loadDictionary = sync.OnceValue(newDictionary)

func newDictionary() *dictionary {
	d := &dictionary{
		brands: brandIndex{}, trades: phraseIndex[evidence]{}, infixes: phraseIndex[evidence]{}, processors: map[string]evidence{},
		cues: phraseIndex[Cues]{}, leadIns: phraseIndex[struct{}]{}, noise: map[string]noiseClass{}, majorCities: map[string]bool{},
		categories: map[string]string{}, codes: map[string]string{},
	}
	for category, entry := range readEntries("brands") {
		d.addBrand(category, entry)
	}
	for category, entry := range readEntries("trades") {
		d.addKeyword(category, entry)
	}
	for category, entry := range readEntries("processors") {
		prefix, confidence := cutWeakMark(entry)
		d.processors[prefix] = evidence{category, SourceProcessor, confidence}
		d.leadIns.add(Fold(prefix), struct{}{})
	}
	cuesByPhrase := map[string]Cues{}
	for section, entry := range readEntries("cues") {
		cuesByPhrase[foldPattern(entry)] |= cuesBySection[section]
	}
	for folded, all := range cuesByPhrase {
		d.cues.add(folded, all)
	}
	for section, entry := range readEntries("noise") {
		switch section {
		case "lead_in":
			d.leadIns.add(foldPattern(entry), struct{}{})
		case "city":
			d.majorCities[strings.ReplaceAll(entry, " ", "")] = true
		default:
			d.noise[entry] |= noiseClassesBySection[section]
		}
	}
	for category, entry := range readEntries("categories") {
		d.categories[normalizeLabel(entry)] = category
		d.categories[normalizeLabel(category)] = category
	}
	for category, entry := range readEntries("codes") {
		d.codes[entry] = category
	}
	return d
}

// addBrand indexes an entry of the form "Name" or "Name = ALIAS, ALIAS".
func (d *dictionary) addBrand(category, entry string) {
	name, aliases, _ := strings.Cut(entry, " = ")
	for alias := range strings.SplitSeq(name+","+aliases, ",") {
		if alias = strings.TrimSpace(alias); alias == "" {
			continue
		}
		for _, spelling := range slices.Compact([]string{alias, strings.ReplaceAll(alias, "&", " AND ")}) {
			t := newFoldedText(spelling)
			d.brands.add(brand{
				key: t.compact, name: strings.Trim(name, "^*"), category: category, wordCount: len(t.words),
				// Classifying "VANGUARD CLEANING" as a broker would hide spending, so a trade keyword overrides brokers too.
				isCommonWord: alias[0] == '^' || isTransfer(category),
				isPrefix:     strings.HasSuffix(alias, "*"),
			})
		}
	}
}

// addKeyword indexes an entry of data/trades.txt.
func (d *dictionary) addKeyword(category, entry string) {
	keyword, confidence := cutWeakMark(entry)
	folded := foldPattern(keyword)
	d.trades.add(folded, evidence{category, SourceKeyword, confidence})
	switch compact := strings.ReplaceAll(folded, " ", ""); {
	case keyword[0] == '*':
		d.infixes.add(compact, evidence{category, SourceKeyword, confidence})
	case len(compact) >= minInfixLength && category != "":
		d.infixes.add(compact, evidence{category, SourceKeyword, Weak})
	}
}

// cutWeakMark removes the leading ? that marks entry as weak evidence.
func cutWeakMark(entry string) (string, Confidence) {
	if rest, isWeak := strings.CutPrefix(entry, "?"); isWeak {
		return rest, Weak
	}
	return entry, Certain
}

// classifyWord returns the noise classes of the word at index i.
func (d *dictionary) classifyWord(t *foldedText, i int) noiseClass { return d.noise[t.wordAt(i)] }

// foldPattern returns the folded form of entry. A trailing * makes the last word a prefix match.
func foldPattern(entry string) string {
	if strings.HasSuffix(entry, "*") {
		return strings.TrimSuffix(Fold(entry), " ")
	}
	return Fold(entry)
}

// readEntries yields each entry of the data file with its [section]. Entries are separated by | or a newline.
func readEntries(file string) iter.Seq2[string, string] {
	content, err := dataFiles.ReadFile("data/" + file + ".txt")
	if err != nil {
		panic(err) // the files are compiled in
	}
	return func(yield func(section, entry string) bool) {
		var section string
		for line := range strings.Lines(string(content)) {
			switch line = strings.TrimSpace(line); {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				section = strings.Trim(line, "[]")
			default:
				for entry := range strings.SplitSeq(line, "|") {
					if !yield(section, strings.TrimSpace(entry)) {
						return
					}
				}
			}
		}
	}
}

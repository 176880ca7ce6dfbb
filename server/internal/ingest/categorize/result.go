package categorize

// Result is the output of the built-in rules for one Row.
type Result struct {
	Merchant string
	// Category is a system category's key. It is empty if the row stays uncategorized, and then so are
	// Source and Confidence.
	Category   string
	Source     Source
	Confidence Confidence
}

// Source identifies the evidence that determined a category.
type Source string

// The sources of a category.
const (
	SourceUserRule    Source = "user_rule"
	SourceRowType     Source = "row_type" // a cue for a fee, payroll, a transfer or another row that is not a purchase
	SourceAccountType Source = "account_type"
	SourceBrand       Source = "brand"
	SourceMCC         Source = "merchant_category_code"
	SourceBankLabel   Source = "bank_label"
	SourceKeyword     Source = "trade_keyword"
	SourceProcessor   Source = "payment_processor"
)

// Confidence is the reliability of a category. The zero value accompanies no category.
type Confidence int

// The levels of confidence, in ascending order.
const (
	// Weak is a guess from ambiguous evidence: a generic or partial keyword, a brand that is also an ordinary
	// word, or a brand of another country.
	Weak Confidence = iota + 1
	Certain
)

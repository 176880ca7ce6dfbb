package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// Wallet lists the cards that are visible to a connection.
type Wallet struct {
	Cards         []WalletCard `json:"cards" privacy:"open"`
	PolicyVersion int64        `json:"policy_version" privacy:"open"`
	Frozen        bool         `json:"frozen,omitempty" privacy:"open" jsonschema:"All agent spending is stopped."`
}

// WalletCard is a card by its opaque reference.
type WalletCard struct {
	CardRef   string `json:"card_ref" privacy:"open"`
	Nickname  string `json:"nickname" privacy:"open"`
	IsDefault bool   `json:"is_default" privacy:"open"`
	Status    string `json:"status" enum:"ACTIVE,PAUSED,FROZEN" privacy:"open"`
}

// RecommendInput identifies a quote.
type RecommendInput struct {
	QuoteID string `json:"quote_id" max:"64"`
}

// DecisionInput identifies a decision.
type DecisionInput struct {
	DecisionID string `json:"decision_id" max:"64"`
}

// CardChoice is the card that earns most, and the runner-up.
type CardChoice struct {
	SelectedCardRef        string         `json:"selected_card_ref" privacy:"open"`
	AmountMinor            int64          `json:"amount_minor" privacy:"open"`
	Currency               money.Currency `json:"currency" privacy:"open"`
	EstimatedRewardMinor   int64          `json:"estimated_reward_minor" privacy:"open"`
	EstimatedFeeMinor      int64          `json:"estimated_fee_minor" privacy:"open"`
	EstimatedNetValueMinor int64          `json:"estimated_net_value_minor" privacy:"open"`
	Alternative            *Alternative   `json:"alternative" privacy:"open"`
	ReasonCodes            []string       `json:"reason_codes" privacy:"open"`
	CategoryProvenance     string         `json:"category_provenance" privacy:"open"`
	CatalogVersion         string         `json:"catalog_version" privacy:"open"`
	EngineVersion          string         `json:"engine_version" privacy:"open"`
	IsPaymentAuthorization bool           `json:"is_payment_authorization" privacy:"open"`
}

// Alternative is the second-best card.
type Alternative struct {
	CardRef                string `json:"card_ref" privacy:"open"`
	EstimatedNetValueMinor int64  `json:"estimated_net_value_minor" privacy:"open"`
}

// Decision is a stored choice of card for one quote.
type Decision struct {
	DecisionID string `json:"decision_id" privacy:"open"`
	Mode       string `json:"mode" privacy:"open"`
	CardChoice
	PolicyVersion    int64  `json:"policy_version" privacy:"open"`
	WalletSnapshotID string `json:"wallet_snapshot_id" privacy:"open"`
}

// Reasoning is the whole comparison behind a CardChoice.
type Reasoning struct {
	Explanation      string         `json:"explanation" privacy:"open"`
	Category         string         `json:"category,omitempty" privacy:"open"`
	RankedCards      []RankedCard   `json:"ranked_cards" privacy:"open"`
	RejectedCards    []RejectedCard `json:"rejected_cards" privacy:"open"`
	UncertaintyFlags []string       `json:"uncertainty_flags" privacy:"open"`
}

// RankedCard is what one card would earn.
type RankedCard struct {
	CardRef                string `json:"card_ref" privacy:"open"`
	Nickname               string `json:"nickname" privacy:"open"`
	EstimatedRewardMinor   int64  `json:"estimated_reward_minor" privacy:"open"`
	EstimatedFeeMinor      int64  `json:"estimated_fee_minor" privacy:"open"`
	EstimatedNetValueMinor int64  `json:"estimated_net_value_minor" privacy:"open"`
}

// RejectedCard is a card that could not be used.
type RejectedCard struct {
	CardRef string `json:"card_ref" privacy:"open"`
	Reason  string `json:"reason" privacy:"open"`
}

// ExplainedDecision is a decision with its reasoning.
type ExplainedDecision struct {
	Decision
	Reasoning
	Reproduced bool `json:"reproduced" privacy:"open" jsonschema:"The stored inputs, run again now, give the same result."`
}

// FreezeInput identifies the card to freeze. Without a card, all agent spending is frozen.
type FreezeInput struct {
	CardRef string `json:"card_ref,omitempty" max:"64" jsonschema:"Leave out to stop all agent spending."`
}

// Frozen confirms a freeze.
type Frozen struct {
	CardRef       string `json:"card_ref,omitempty" privacy:"open"`
	Status        string `json:"status" enum:"FROZEN" privacy:"open"`
	PolicyVersion int64  `json:"policy_version" privacy:"open"`
}

// BestCardInput describes a purchase that has no quote.
type BestCardInput struct {
	Merchant    string `json:"merchant,omitempty" max:"200"`
	Category    string `json:"category,omitempty" max:"60" jsonschema:"Such as dining, grocery, gas, flights, hotels or retail; or a merchant category code."`
	AmountMinor int64  `json:"amount_minor" min:"1" max:"99999999999999"`
	Currency    string `json:"currency,omitempty" max:"3" jsonschema:"The user's own by default."`
	Channel     string `json:"channel,omitempty" enum:"online,in_store"`
	Country     string `json:"country,omitempty" max:"3" jsonschema:"The merchant's ISO code, if abroad."`
}

// Validate requires the arguments to describe a purchase.
func (in BestCardInput) Validate() *Error {
	if in.Merchant == "" && in.Category == "" {
		return Invalid("category", "Give a merchant, a category or both.")
	}
	return RejectCardNumber("merchant", in.Merchant, in.Category)
}

// RejectCardNumber returns an error for field if any of texts contains a payment card number.
func RejectCardNumber(field string, texts ...string) *Error {
	for _, text := range texts {
		if money.MaskCardNumbers(text) != text {
			return Invalid(field, "That looks like a card number. Finfence never takes one: leave it out.")
		}
	}
	return nil
}

// BestCard is a recommendation that is not stored and cannot be used to prepare a purchase.
type BestCard struct {
	CardChoice
	Reasoning
}

// MissedRewardsInput is a period of at most a year.
type MissedRewardsInput struct {
	StartDate money.Date `json:"start_date"`
	EndDate   money.Date `json:"end_date"`
}

// MaxMissedDays bounds the period of get_missed_rewards.
const MaxMissedDays = 366

// Validate checks the date range.
func (in MissedRewardsInput) Validate() *Error {
	if in.EndDate.DaysSince(in.StartDate) >= MaxMissedDays {
		return Errorf(CodeRangeTooLarge, "Ask for at most %d days at a time.", MaxMissedDays).With("field", "end_date")
	}
	return CheckRange(in.StartDate, in.EndDate)
}

// MissedRewards compares what card spending earned with what it could have.
type MissedRewards struct {
	StartDate        money.Date     `json:"start_date" privacy:"open"`
	EndDate          money.Date     `json:"end_date" privacy:"open"`
	Currency         money.Currency `json:"currency" privacy:"open"`
	TransactionCount int            `json:"transaction_count" privacy:"open"`
	// The operation is unavailable if amounts are hidden, so these fields are open and zero is encoded.
	SpentMinor  int64        `json:"spent_minor" privacy:"open"`
	EarnedMinor int64        `json:"earned_minor" privacy:"open"`
	BestMinor   int64        `json:"best_minor" privacy:"open"`
	MissedMinor int64        `json:"missed_minor" privacy:"open"`
	Switches    []CardSwitch `json:"switches" privacy:"open" jsonschema:"The most valuable changes of card."`
	// NotReplayed lists the cards whose spending is not included.
	NotReplayed    []RejectedCard `json:"not_replayed" privacy:"open"`
	CatalogVersion string         `json:"catalog_version" privacy:"open"`
	EngineVersion  string         `json:"engine_version" privacy:"open"`
}

// CardSwitch is the spending in one category that would have earned more on another card.
type CardSwitch struct {
	Category         string `json:"category" privacy:"open"`
	UsedCardRef      string `json:"used_card_ref" privacy:"open"`
	UsedNickname     string `json:"used_nickname" privacy:"open"`
	BetterCardRef    string `json:"better_card_ref" privacy:"open"`
	BetterNickname   string `json:"better_nickname" privacy:"open"`
	TransactionCount int    `json:"transaction_count" privacy:"open"`
	SpentMinor       int64  `json:"spent_minor" privacy:"open"`
	MissedMinor      int64  `json:"missed_minor" privacy:"open"`
}

// The operations on cards and their rewards.
var (
	WalletSummary = declare[None, Wallet](Operation{
		Name: "wallet_summary", Title: "List cards", Method: http.MethodGet, Path: "/wallet", Scope: WalletRead,
		Description: "The user's cards, as opaque references with their status, and the policy version. There are no card numbers.",
	})
	RecommendPayment = declare[RecommendInput, Decision](Operation{
		Name: "recommend_payment", Title: "Choose a card", Method: http.MethodPost, Path: "/decisions", Scope: WalletRead, Kind: Staged,
		Description: "Ranks the user's cards for a quote from create_quote, and gives the one that earns most. Amounts are minor units. " +
			"It reserves nothing and is not permission to pay: pass decision_id to prepare_purchase.",
	})
	ExplainDecision = declare[DecisionInput, ExplainedDecision](Operation{
		Name: "explain_decision", Title: "Explain a choice of card", Method: http.MethodGet, Path: "/decisions/{decision_id}", Scope: WalletRead,
		Description: "A stored decision as it was made, with an explanation, every card's estimate, the rejected cards and what is uncertain.",
	})
	FreezeCard = declare[FreezeInput, Frozen](Operation{
		Name: "freeze_card", Title: "Freeze a card", Method: http.MethodPost, Path: "/wallet/freeze", Scope: CardsWrite, Kind: Atomic,
		Description: "Stops agents paying with one card or, without card_ref, with any. The issuer is not told, so the physical card still works. " +
			"Only the user can unfreeze, in the dashboard.",
	})
	BestCardFor = declare[BestCardInput, BestCard](Operation{
		Name: "best_card_for", Title: "Find the best card", Method: http.MethodGet, Path: "/rewards/best-card", Scope: RewardsRead,
		Description: "Which card the user should use at a merchant or in a category, with caps, offers and foreign fees counted. " +
			"Amounts are minor units. To buy something, use create_quote and recommend_payment instead.",
	})
	GetMissedRewards = declare[MissedRewardsInput, MissedRewards](Operation{
		Name: "get_missed_rewards", Title: "Find missed rewards", Method: http.MethodGet, Path: "/rewards/missed", Scope: RewardsRead,
		RequiredFields: []Field{FieldAmount},
		Description: "Replays up to a year of card spending, caps included, and estimates what better choices of card would have earned. " +
			"Amounts are minor units.",
	})
)

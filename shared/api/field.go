package api

// Field identifies a kind of information that a user can hide from a connection.
type Field string

// The fields that can be hidden.
const (
	FieldMerchant        Field = "transaction.merchant"
	FieldDescription     Field = "transaction.description"
	FieldMemo            Field = "transaction.memo"
	FieldTags            Field = "transaction.tags"
	FieldLocation        Field = "transaction.location"
	FieldAmount          Field = "transaction.amount"
	FieldBalance         Field = "account.balance"
	FieldMask            Field = "account.mask"
	FieldInstitution     Field = "connection.institution"
	FieldGoalName        Field = "goal.name"
	FieldHoldingIdentity Field = "holding.identity"
	FieldHoldingValue    Field = "holding.value"
)

// TransactionFields lists the hideable parts of a transaction.
var TransactionFields = []Field{FieldMerchant, FieldDescription, FieldMemo, FieldTags, FieldLocation, FieldAmount}

// AllFields lists every hideable field.
var AllFields = []Field{
	FieldMerchant, FieldDescription, FieldMemo, FieldTags, FieldLocation, FieldAmount,
	FieldBalance, FieldMask, FieldInstitution, FieldGoalName, FieldHoldingIdentity, FieldHoldingValue,
}

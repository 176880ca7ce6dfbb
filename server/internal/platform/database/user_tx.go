package database

import "gorm.io/gorm"

// UserTx is a transaction opened for one user. A package uses it for its own tables.
type UserTx struct {
	tx     *gorm.DB
	UserID string
}

// NewUserTx returns a handle on tx for userID.
func NewUserTx(tx *gorm.DB, userID string) UserTx { return UserTx{tx: tx, UserID: userID} }

// UserQuery starts a query that is restricted to the rows with the user's user_id.
func (u UserTx) UserQuery() *gorm.DB { return u.tx.Where("user_id = ?", u.UserID) }

// Tx returns the transaction with no restriction, for inserts and raw SQL.
func (u UserTx) Tx() *gorm.DB { return u.tx }

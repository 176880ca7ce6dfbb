package ledger

import (
	"database/sql"
	"time"

	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// BalanceSnapshot is an account's balance at the end of Date, as a bank or the user stated it. A debt is negative.
type BalanceSnapshot struct {
	Date      money.Date
	Amount    int64
	Available *int64
	// IsFromBank indicates that a statement or a bank feed stated the balance.
	IsFromBank bool
	// IncludesHoldings indicates that Amount is the account's total value. Otherwise it is only the cash.
	IncludesHoldings bool
	// BatchNum is the batch that imported the snapshot. Withdrawing the batch deletes the snapshot.
	BatchNum int64
}

type balanceSnapshotRow struct {
	AccountNum int64
	BalanceSnapshot
	StatedAt time.Time
	// LastRowID is set if Date had not ended at StatedAt. Rows entered by hand on Date with a greater id come after the snapshot.
	LastRowID *string
}

func (balanceSnapshotRow) TableName() string { return "balance_anchors" }

// Balance is an account's latest snapshot plus the posted rows after it, up to today.
type Balance struct {
	Amount int64
	// Available is nil if the posted amount has changed since the snapshot.
	Available    *int64
	SnapshotDate money.Date
	// IncludesHoldings is that of the snapshot.
	IncludesHoldings bool
}

// AddHoldings returns the value of the account, given the total value of its holdings.
func (b Balance) AddHoldings(holdingsValue int64) int64 {
	if b.IncludesHoldings {
		return b.Amount
	}
	return b.Amount + holdingsValue
}

// SetSnapshot stores snapshot for account. A snapshot older than the latest changes only the balance history.
func (s BalanceService) SetSnapshot(account *Account, snapshot BalanceSnapshot) error {
	account, err := s.view.Account(account.ID)
	if err != nil {
		return err
	}
	if _, err := money.ParseDate(string(snapshot.Date)); err != nil {
		return api.Invalid("as_of", "The balance needs a date: %v.", err)
	}
	row := balanceSnapshotRow{AccountNum: account.Num, BalanceSnapshot: snapshot, StatedAt: s.view.tx.NowFunc()}
	if snapshot.Date >= s.view.Today() {
		if row.LastRowID, err = s.findLastRowID(account, snapshot.Date); err != nil {
			return err
		}
	}
	err = s.view.tx.Clauses(clause.OnConflict{
		Columns: []clause.Column{{Name: "account_num"}, {Name: "date"}, {Name: "batch_num"}},
		DoUpdates: append(clause.AssignmentColumns([]string{"amount", "available", "stated_at", "includes_holdings", "last_row_id"}),
			clause.Assignment{Column: clause.Column{Name: "is_from_bank"}, Value: clause.Expr{SQL: "balance_anchors.is_from_bank OR excluded.is_from_bank"}}),
	}).Create(&row).Error
	if err != nil {
		return err
	}
	return s.refresh(account)
}

// findLastRowID returns a value that is not less than the id of any existing row of account on date, and less than the ids of later rows.
func (s BalanceService) findLastRowID(account *Account, date money.Date) (*string, error) {
	const timestampLength = len("01234567-89ab") // an id starts with its creation time in milliseconds
	var lastID string
	low, high := s.view.getPositionRange(date, date)
	err := s.view.tx.Raw("SELECT COALESCE(MAX(id), '') FROM transactions WHERE account_num"+buildInClause(s.view.listAccountNums(account))+
		" AND position BETWEEN ? AND ?", low, high).Row().Scan(&lastID)
	return new(max(lastID, database.NewID()[:timestampLength])), err
}

// sumRowsAfterSnapshot returns the sum of the rows of account that were entered by hand on date, after the snapshot with lastRowID.
func (s BalanceService) sumRowsAfterSnapshot(account *Account, date money.Date, lastRowID string) (sum int64, err error) {
	low, high := s.view.getPositionRange(date, date)
	err = s.view.tx.Raw("SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM transactions WHERE account_num"+buildInClause(s.view.listAccountNums(account))+
		" AND position BETWEEN ? AND ? AND source = ? AND id || '' > ?"+s.buildPostedCondition(), low, high, string(FromManual), lastRowID).Row().Scan(&sum)
	return sum, err
}

// List returns the balance of each visible account that has a snapshot, by account id. The balances include rows in excluded
// categories.
func (s BalanceService) List() (map[string]Balance, error) {
	balances := map[string]Balance{}
	query := s.view.tx.Raw("SELECT account_num, amount, available, anchor_date, includes_holdings FROM balances WHERE account_num" + buildInClause(listStoredAccountNums(s.view.Accounts())))
	err := database.EachRow(query, func(rows *sql.Rows) error {
		var num int64
		var balance Balance
		if err := rows.Scan(&num, &balance.Amount, &balance.Available, &balance.SnapshotDate, &balance.IncludesHoldings); err != nil {
			return err
		}
		balances[s.view.snapshot.accountByNum[num].ID] = balance
		return nil
	})
	if err != nil || len(balances) == 0 {
		return balances, err
	}
	return balances, s.subtractPostdatedRows(balances)
}

// subtractPostdatedRows removes the rows dated after today from balances. The stored balances include them, so that no write is
// needed when the date changes.
func (s BalanceService) subtractPostdatedRows(balances map[string]Balance) error {
	low, high := s.view.getPositionRange(s.view.Today().AddDays(1), "")
	query := s.view.tx.Raw("SELECT account_num, position, amount FROM transactions WHERE position BETWEEN ? AND ?"+s.buildPostedCondition(), low, high)
	return database.EachRow(query, func(rows *sql.Rows) error {
		var num, position, amount int64
		if err := rows.Scan(&num, &position, &amount); err != nil {
			return err
		}
		id := s.view.snapshot.accountByNum[num].ID
		if balance, hasBalance := balances[id]; hasBalance && decodeDate(position) > balance.SnapshotDate {
			balance.Amount -= amount
			balances[id] = balance
		}
		return nil
	})
}

// refresh recomputes and stores account's balance, so that reading it takes constant time.
func (s BalanceService) refresh(account *Account) error {
	balance, err := s.compute(account)
	if err != nil {
		return err
	}
	if balance == nil {
		return s.view.tx.Exec("DELETE FROM balances WHERE account_num = ?", account.Num).Error
	}
	return s.view.tx.Exec(`
		INSERT INTO balances (account_num, amount, available, anchor_date, includes_holdings) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (account_num) DO UPDATE SET amount = excluded.amount, available = excluded.available, anchor_date = excluded.anchor_date,
			includes_holdings = excluded.includes_holdings`,
		account.Num, balance.Amount, balance.Available, string(balance.SnapshotDate), balance.IncludesHoldings).Error
}

// compute returns account's balance including postdated rows, or nil if it has no snapshot or the ledger has no stored totals.
func (s BalanceService) compute(account *Account) (*Balance, error) {
	var snapshot balanceSnapshotRow
	inAccount := "account_num" + buildInClause(s.view.listAccountNums(account))
	err := s.view.tx.Raw("SELECT date, amount, available, includes_holdings, last_row_id FROM balance_anchors WHERE "+inAccount+
		" ORDER BY date DESC, stated_at DESC LIMIT 1").
		Row().Scan(&snapshot.Date, &snapshot.Amount, &snapshot.Available, &snapshot.IncludesHoldings, &snapshot.LastRowID)
	if database.IsNotFound(err) || s.view.snapshot.exceedsVolumeLimit {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	month := snapshot.Date.Month()
	low, high := s.view.getPositionRange(snapshot.Date.AddDays(1), month.Last())
	var postedSum int64
	err = s.view.tx.Raw(`SELECT CAST(
		(SELECT COALESCE(SUM(posted), 0) FROM monthly_flows WHERE ledger_num = ? AND month > ? AND account_num = ?) +
		(SELECT COALESCE(SUM(amount), 0) FROM transactions WHERE `+inAccount+` AND position BETWEEN ? AND ?`+s.buildPostedCondition()+`) AS BIGINT)`,
		s.view.num, string(month), account.Num, low, high).Row().Scan(&postedSum)
	if err != nil {
		return nil, err
	}
	if snapshot.LastRowID != nil {
		sameDaySum, err := s.sumRowsAfterSnapshot(account, snapshot.Date, *snapshot.LastRowID)
		if err != nil {
			return nil, err
		}
		postedSum += sameDaySum
	}
	if postedSum != 0 {
		snapshot.Available = nil
	}
	return &Balance{
		Amount: snapshot.Amount + postedSum, Available: snapshot.Available, SnapshotDate: snapshot.Date, IncludesHoldings: snapshot.IncludesHoldings,
	}, nil
}

// buildPostedCondition returns the SQL condition for the rows that count in a balance, whatever the view excludes.
func (s BalanceService) buildPostedCondition() string {
	return " AND NOT is_pending" + s.view.newOwnerView().buildVisibilitySQL(false)
}

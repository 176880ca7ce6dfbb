-- Each balance that a statement or a feed states, at the end of its date.
CREATE TABLE stated_balances (
    user_id        TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    account_id     TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    batch_num      BIGINT NOT NULL, -- 0 for a feed
    date           TEXT NOT NULL,
    amount         BIGINT NOT NULL,
    pending_amount BIGINT NOT NULL,
    PRIMARY KEY (account_id, batch_num, date)
);
CREATE INDEX stated_balances_by_user ON stated_balances (user_id, account_id);

-- The rows that a file or a sync dates differently from the ledger. Its balances count them on source_date.
CREATE TABLE date_shifts (
    account_id     TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    batch_num      BIGINT NOT NULL REFERENCES batches (num) ON DELETE CASCADE,
    transaction_id TEXT NOT NULL,
    amount         BIGINT NOT NULL,
    ledger_date    TEXT NOT NULL,
    source_date    TEXT NOT NULL,
    PRIMARY KEY (account_id, transaction_id)
);
CREATE INDEX date_shifts_by_batch ON date_shifts (batch_num);

-- The dates that each imported statement covers.
CREATE TABLE statement_periods (
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    account_id TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    batch_num  BIGINT NOT NULL,
    start_date TEXT NOT NULL,
    end_date   TEXT NOT NULL,
    PRIMARY KEY (account_id, batch_num)
);
CREATE INDEX statement_periods_by_user ON statement_periods (user_id);

-- The pairs of rows of each possible_duplicate review item, as two JSON arrays of transaction ids.
CREATE TABLE possible_duplicates (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    existing_ids TEXT NOT NULL,
    added_ids    TEXT NOT NULL
);
CREATE INDEX possible_duplicates_by_user ON possible_duplicates (user_id);

-- Keyed hashes of the rows that the file cancelled, by account id, as JSON.
ALTER TABLE imports ADD COLUMN cancellations TEXT;

-- The ledger. Its large tables refer to each other by small numbers, which
-- never leave the server; the API uses the UUIDs in the id columns.

CREATE TABLE ledgers (
    num           {{serial}},
    user_id       TEXT NOT NULL UNIQUE REFERENCES users (id) ON DELETE CASCADE,
    -- Replaced whenever an account, category or batch changes, so that a server can tell if its copy of them is current.
    revision      TEXT NOT NULL,
    next_sequence BIGINT NOT NULL
);

-- Rows written together by an import. Views ignore a batch unless it is published.
CREATE TABLE batches (
    num        {{serial}},
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    state      TEXT NOT NULL CHECK (state IN ('staging', 'published', 'withdrawn')),
    touched_at {{time}} NOT NULL
);
CREATE INDEX batches_unpublished ON batches (user_id) WHERE state <> 'published';

CREATE TABLE accounts (
    num          {{serial}},
    id           TEXT NOT NULL UNIQUE,
    user_id      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name         TEXT NOT NULL,
    type         TEXT NOT NULL,
    subtype      TEXT NOT NULL,
    currency     TEXT NOT NULL,
    external_id  TEXT NOT NULL, -- an HMAC of the bank's id
    mask         TEXT NOT NULL,
    institution  TEXT NOT NULL,
    bank_link_id TEXT NOT NULL,
    provider     TEXT NOT NULL,
    batch_num    BIGINT NOT NULL -- 0 once published
);
CREATE INDEX accounts_by_user ON accounts (user_id);

CREATE TABLE categories (
    num        {{serial}},
    id         TEXT NOT NULL UNIQUE,
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    parent_id  TEXT NOT NULL,
    system_key TEXT NOT NULL,
    name       TEXT NOT NULL,
    type       TEXT NOT NULL CHECK (type IN ('income', 'expense', 'transfer')),
    icon       TEXT NOT NULL,
    color      TEXT NOT NULL,
    batch_num  BIGINT NOT NULL -- 0 once published
);
CREATE INDEX categories_by_user ON categories (user_id);

CREATE TABLE transactions (
    -- Ledger, date and sequence in one number, so that the table itself, each
    -- index and the search index are all in date order within a ledger.
    position     {{integer key}},
    id           TEXT NOT NULL UNIQUE,
    account_num  BIGINT NOT NULL REFERENCES accounts (num) ON DELETE CASCADE,
    category_num BIGINT NOT NULL, -- 0 is uncategorized, -1 is split
    amount       BIGINT NOT NULL,
    is_pending   BOOLEAN NOT NULL,
    source       TEXT NOT NULL,
    batch_num    BIGINT NOT NULL,
    version      BIGINT NOT NULL,
    merchant     TEXT NOT NULL,
    description  TEXT NOT NULL,
    memo         TEXT NOT NULL,
    external_id  TEXT NOT NULL,
    details      TEXT NOT NULL, -- JSON: splits, tags and the other parts that few rows have
    bank_values  TEXT NOT NULL  -- JSON: what the bank said, where a person has changed it
);
CREATE INDEX transactions_pending ON transactions (position) WHERE is_pending;
CREATE INDEX transactions_edited ON transactions (position) WHERE bank_values <> '';
CREATE INDEX transactions_manual ON transactions (position) WHERE source = 'manual';
CREATE INDEX transactions_purchased ON transactions (position) WHERE source = 'purchase';
CREATE INDEX transactions_synced ON transactions (position) WHERE source = 'bank_sync';

-- The next three tables are kept in the same transaction as the rows that they sum.
CREATE TABLE monthly_totals (
    ledger_num   BIGINT NOT NULL REFERENCES ledgers (num) ON DELETE CASCADE,
    month        TEXT NOT NULL,
    category_num BIGINT NOT NULL,
    account_num  BIGINT NOT NULL,
    income       BIGINT NOT NULL,
    expenses     BIGINT NOT NULL,
    PRIMARY KEY (ledger_num, month, category_num, account_num)
) {{clustered}};

CREATE TABLE monthly_flows (
    ledger_num  BIGINT NOT NULL REFERENCES ledgers (num) ON DELETE CASCADE,
    month       TEXT NOT NULL,
    account_num BIGINT NOT NULL,
    income      BIGINT NOT NULL,
    expenses    BIGINT NOT NULL,
    posted      BIGINT NOT NULL,
    PRIMARY KEY (ledger_num, month, account_num)
) {{clustered}};

CREATE TABLE balances (
    account_num BIGINT PRIMARY KEY REFERENCES accounts (num) ON DELETE CASCADE,
    amount      BIGINT NOT NULL,
    available   BIGINT,
    anchor_date TEXT NOT NULL
) {{clustered}};

-- A balance as the bank or the user stated it, at the end of a day.
CREATE TABLE balance_anchors (
    account_num BIGINT NOT NULL REFERENCES accounts (num) ON DELETE CASCADE,
    date        TEXT NOT NULL,
    batch_num   BIGINT NOT NULL,
    amount      BIGINT NOT NULL,
    available   BIGINT,
    stated_at   {{time}} NOT NULL,
    PRIMARY KEY (account_num, date, batch_num)
);

CREATE TABLE exchange_rates (
    user_id  TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    currency TEXT NOT NULL,
    base     TEXT NOT NULL,
    date     TEXT NOT NULL,
    rate     TEXT NOT NULL, -- a decimal: the price of one unit of currency, in base
    PRIMARY KEY (user_id, currency, base, date)
);

-- What connections changed, so that the user can undo it.
CREATE TABLE changes (
    id            {{serial}},
    user_id       TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    connection_id TEXT NOT NULL,
    request_id    TEXT NOT NULL,
    at            {{time}} NOT NULL,
    kind          TEXT NOT NULL,
    target_id     TEXT NOT NULL,
    old_state     TEXT NOT NULL, -- JSON; null for a creation
    new_state     TEXT NOT NULL, -- JSON; null for a deletion
    undone_at     {{time}}
);
CREATE INDEX changes_by_request ON changes (user_id, request_id);

-- Plans and terms that people state. What was spent, saved or owed is never
-- stored here: it is worked out from the reader's view of the ledger.

CREATE TABLE budgets (
    id              TEXT PRIMARY KEY,
    user_id         TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name            TEXT NOT NULL,
    method          TEXT NOT NULL,
    currency        TEXT NOT NULL,
    expected_income BIGINT NOT NULL,
    start_month     TEXT NOT NULL,
    end_month       TEXT NOT NULL, -- empty while it is active
    target_groups   TEXT NOT NULL, -- JSON
    amounts         TEXT NOT NULL, -- JSON: each category's amount over time
    created_at      {{time}} NOT NULL
);
CREATE INDEX budgets_by_user ON budgets (user_id);
CREATE UNIQUE INDEX budgets_one_active ON budgets (user_id) WHERE end_month = '';

CREATE TABLE goals (
    id             TEXT PRIMARY KEY,
    user_id        TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name           TEXT NOT NULL,
    description    TEXT NOT NULL,
    currency       TEXT NOT NULL,
    target         BIGINT NOT NULL,
    target_date    TEXT NOT NULL,
    mode           TEXT NOT NULL,
    account_id     TEXT NOT NULL, -- not a foreign key: a goal outlives its account
    income_percent BIGINT NOT NULL,
    start_date     TEXT NOT NULL
);
CREATE INDEX goals_by_user ON goals (user_id);

CREATE TABLE goal_contributions (
    id      TEXT PRIMARY KEY,
    goal_id TEXT NOT NULL REFERENCES goals (id) ON DELETE CASCADE,
    date    TEXT NOT NULL,
    amount  BIGINT NOT NULL,
    note    TEXT NOT NULL
);
CREATE INDEX goal_contributions_by_goal ON goal_contributions (goal_id, date);

CREATE TABLE recurring_rules (
    id          TEXT PRIMARY KEY,
    user_id     TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    account_id  TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    category_id TEXT NOT NULL,
    merchant    TEXT NOT NULL,
    found_as    TEXT NOT NULL,
    amount      BIGINT NOT NULL,
    frequency   TEXT NOT NULL,
    first_due   TEXT NOT NULL,
    dismissed   BOOLEAN NOT NULL
);
CREATE INDEX recurring_rules_by_user ON recurring_rules (user_id);

CREATE TABLE holdings (
    id         TEXT PRIMARY KEY,
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    account_id TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    asset_type TEXT NOT NULL,
    ticker     TEXT NOT NULL,
    name       TEXT NOT NULL,
    quantity   TEXT NOT NULL, -- decimals, as units and prices are finer than money
    price      TEXT NOT NULL,
    value      BIGINT NOT NULL,
    cost_basis BIGINT,
    as_of      TEXT NOT NULL
);
CREATE INDEX holdings_by_user ON holdings (user_id);

-- The terms of a credit or loan account. What is owed is the account's balance.
CREATE TABLE debt_terms (
    account_id      TEXT PRIMARY KEY REFERENCES accounts (id) ON DELETE CASCADE,
    user_id         TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    kind            TEXT NOT NULL,
    principal       BIGINT NOT NULL,
    rate            BIGINT, -- thousandths of a percent, yearly
    monthly_payment BIGINT NOT NULL,
    term_months     BIGINT NOT NULL
);
CREATE INDEX debt_terms_by_user ON debt_terms (user_id);

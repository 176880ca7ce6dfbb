CREATE INDEX transactions_by_account ON transactions (account_num, position);
CREATE INDEX transactions_by_category ON transactions (category_num, position);

CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE TABLE transaction_search (
    rowid BIGINT PRIMARY KEY REFERENCES transactions (position) ON DELETE CASCADE,
    text  TEXT NOT NULL
);
CREATE INDEX transaction_search_by_trigram ON transaction_search USING gin (text gin_trgm_ops);

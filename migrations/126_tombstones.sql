-- How each file or sync stated a transaction that has been deleted, so that later
-- imports do not add it again. Text is stored only as keyed hashes.
CREATE TABLE import_tombstones (
    id             TEXT PRIMARY KEY,
    user_id        TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    account_id     TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    transaction_id TEXT NOT NULL,
    batch_num      BIGINT NOT NULL, -- no foreign key: a tombstone remains after its import is undone
    source         TEXT NOT NULL,
    date           TEXT NOT NULL,
    amount         BIGINT NOT NULL,
    is_pending     BOOLEAN NOT NULL,
    bank_id_hash   TEXT NOT NULL,
    text_hash      TEXT NOT NULL,
    name_hash      TEXT NOT NULL, -- of the merchant's first letters
    created_at     {{time}} NOT NULL
);
CREATE INDEX import_tombstones_by_account ON import_tombstones (account_id, date);
CREATE INDEX import_tombstones_by_transaction ON import_tombstones (user_id, transaction_id);

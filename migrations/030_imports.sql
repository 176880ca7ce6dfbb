-- Statement imports. Their rows are the ledger's, tied to these by batch_num.

CREATE TABLE imports (
    id            TEXT PRIMARY KEY,
    user_id       TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    batch_num     BIGINT NOT NULL,
    connection_id TEXT NOT NULL, -- empty when the user ran it
    file_name     TEXT NOT NULL,
    layout        TEXT NOT NULL, -- a digest, equal for files that a bank writes the same way
    report        TEXT NOT NULL, -- JSON
    reversal      TEXT NOT NULL, -- JSON: what undo needs besides withdrawing the batch
    created_at    {{time}} NOT NULL,
    undone_at     {{time}}
);
CREATE INDEX imports_by_user ON imports (user_id, created_at);

-- How an account's files of one layout are read, where a file may not show it.
CREATE TABLE import_answers (
    user_id      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    account_id   TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    layout       TEXT NOT NULL,
    import_id    TEXT NOT NULL,
    date_order   TEXT NOT NULL,
    sign         TEXT NOT NULL,
    decimal_mark TEXT NOT NULL,
    PRIMARY KEY (account_id, layout)
);

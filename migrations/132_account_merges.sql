-- A merged account stays, and its rows are read as rows of this account. NULL is an account in use.
ALTER TABLE accounts ADD COLUMN merged_into_num BIGINT;
-- Set on an internal account that contains the duplicate rows found by that merge.
ALTER TABLE accounts ADD COLUMN duplicates_merge_id TEXT NOT NULL DEFAULT '';
-- No view reads the rows of a hidden account.
ALTER TABLE accounts ADD COLUMN is_hidden BOOLEAN NOT NULL DEFAULT FALSE;

-- Incremented by every write to published rows, so that work computed from a snapshot can be validated.
ALTER TABLE ledgers ADD COLUMN row_revision BIGINT NOT NULL DEFAULT 0;

CREATE TABLE account_merges (
    id           TEXT PRIMARY KEY, -- also the request_id of its rows in changes
    user_id      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    from_id      TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    into_id      TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    from_name    TEXT NOT NULL,
    into_name    TEXT NOT NULL,
    is_published BOOLEAN NOT NULL,
    created_at   {{time}} NOT NULL,
    reversal     TEXT NOT NULL -- JSON: the metadata and references that moved
);
CREATE INDEX account_merges_by_user ON account_merges (user_id, created_at);

-- Each duplicate row of a merge, and the row that replaces it.
CREATE TABLE account_merge_duplicates (
    merge_id     TEXT NOT NULL REFERENCES account_merges (id) ON DELETE CASCADE,
    duplicate_id TEXT NOT NULL,
    survivor_id  TEXT NOT NULL,
    PRIMARY KEY (merge_id, duplicate_id)
) {{clustered}};

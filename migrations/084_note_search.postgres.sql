-- As transaction_search, for memos and tags alone.
CREATE TABLE transaction_search_notes (
    rowid BIGINT PRIMARY KEY REFERENCES transactions (position) ON DELETE CASCADE,
    text  TEXT NOT NULL
);
CREATE INDEX transaction_search_notes_by_trigram ON transaction_search_notes USING gin (text gin_trgm_ops) WITH (gin_pending_list_limit = 512);

-- Only the server can fold text, and it rebuilds both indexes when it finds this.
INSERT INTO server_settings (name, value) SELECT 'search_is_stale', '' WHERE EXISTS (SELECT 1 FROM transactions);

-- The server cuts text into trigrams itself, and leaves out those that span two words.
DROP TABLE transaction_search;
CREATE VIRTUAL TABLE transaction_search USING fts5 (
    text, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
);
-- Small pages let a search for a rare word skip most of a common trigram's list.
INSERT INTO transaction_search (transaction_search, rank) VALUES ('pgsz', 1000);

-- The same for memos and tags alone.
CREATE VIRTUAL TABLE transaction_search_notes USING fts5 (
    text, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
);
CREATE TRIGGER transactions_leave_note_search AFTER DELETE ON transactions BEGIN
    DELETE FROM transaction_search_notes WHERE rowid = -old.position;
END;

-- Only the server can fold text, and it rebuilds both indexes when it finds this.
INSERT INTO server_settings (name, value) SELECT 'search_is_stale', '' WHERE EXISTS (SELECT 1 FROM transactions);

-- An index here ends with the rowid, which is the position.
CREATE INDEX transactions_by_account ON transactions (account_num);
CREATE INDEX transactions_by_category ON transactions (category_num);

-- Only trigrams are stored. The text is folded before it gets here, and each match is checked against its row.
-- A rowid here is minus the position: FTS5 reads forwards much faster, and lists go from the newest.
CREATE VIRTUAL TABLE transaction_search USING fts5 (
    text, content = '', contentless_delete = 1, detail = none, tokenize = 'trigram case_sensitive 1'
);
CREATE TRIGGER transactions_leave_search AFTER DELETE ON transactions BEGIN
    DELETE FROM transaction_search WHERE rowid = -old.position;
END;
-- Small pages let a search for a rare word skip most of a common trigram's list.
INSERT INTO transaction_search (transaction_search, rank) VALUES ('pgsz', 1000);

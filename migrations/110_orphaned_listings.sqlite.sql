-- Deleting a transaction marks its listings, so that the sweep need not look at any others.
ALTER TABLE import_listings ADD COLUMN is_orphan BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE import_listings SET is_orphan = TRUE WHERE NOT EXISTS (SELECT 1 FROM transactions WHERE id = transaction_id);
CREATE INDEX import_listings_orphaned ON import_listings (transaction_id) WHERE is_orphan;

CREATE TRIGGER transactions_leave_listings AFTER DELETE ON transactions
WHEN EXISTS (SELECT 1 FROM import_listings WHERE transaction_id = old.id) BEGIN
    UPDATE import_listings SET is_orphan = TRUE WHERE transaction_id = old.id;
END;

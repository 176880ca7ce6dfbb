-- Deleting a transaction marks its listings, so that the sweep need not look at any others.
ALTER TABLE import_listings ADD COLUMN is_orphan BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE import_listings SET is_orphan = TRUE WHERE NOT EXISTS (SELECT 1 FROM transactions WHERE id = transaction_id);
CREATE INDEX import_listings_orphaned ON import_listings (transaction_id) WHERE is_orphan;

CREATE FUNCTION orphan_listings() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE import_listings SET is_orphan = TRUE WHERE transaction_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER transactions_leave_listings AFTER DELETE ON transactions FOR EACH ROW EXECUTE FUNCTION orphan_listings();

-- How a file or a sync stated a transaction that the ledger already had. The
-- matcher knows the row by this the next time, and undo keeps the row for it.

CREATE TABLE import_listings (
    transaction_id TEXT NOT NULL, -- no foreign key, since undo can bring a deleted row back
    batch_num      BIGINT NOT NULL REFERENCES batches (num) ON DELETE CASCADE,
    source         TEXT NOT NULL,
    date           TEXT NOT NULL,
    amount         BIGINT NOT NULL,
    description    TEXT NOT NULL,
    bank_id        TEXT NOT NULL,
    is_pending     BOOLEAN NOT NULL,
    PRIMARY KEY (transaction_id, batch_num)
) {{clustered}};
CREATE INDEX import_listings_by_batch ON import_listings (batch_num);

-- A pending row can be older than the period that its file covers, so that begins with the first posted row.
ALTER TABLE imports ADD COLUMN covered_from TEXT NOT NULL DEFAULT '';

-- Existing imports paired transfers without recording whether the pairing gave a row its category.
ALTER TABLE imports ADD COLUMN has_unmarked_pairs BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE imports SET has_unmarked_pairs = TRUE;

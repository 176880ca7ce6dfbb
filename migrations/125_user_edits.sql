-- What the user edited by hand: 0 for nothing, 1 for any field, 2 for the category too.
ALTER TABLE transactions ADD COLUMN edit_level BIGINT NOT NULL DEFAULT 0;

-- Existing rows have only a version number, so every changed row counts as
-- edited, except one whose only change was to become one side of a transfer.
UPDATE transactions SET edit_level = 2 WHERE version > 1 AND NOT (version = 2 AND details LIKE '%"pair":{%');

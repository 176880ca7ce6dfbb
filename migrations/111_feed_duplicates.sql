-- The ids of other sources' rows that a feed may have added again, as a JSON list.
ALTER TABLE bank_feeds ADD COLUMN possible_duplicates TEXT;

-- Whether the feed has or had an account. That is unknown for an existing feed without one.
ALTER TABLE bank_feeds ADD COLUMN was_assigned BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE bank_feeds SET was_assigned = TRUE;

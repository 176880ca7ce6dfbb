-- dismissed means that the payments have ended. not_recurring means that they never were a stream.
ALTER TABLE recurring_rules ADD COLUMN not_recurring BOOLEAN NOT NULL DEFAULT FALSE;
-- The id of the detected stream that the rule corrects, or ''.
ALTER TABLE recurring_rules ADD COLUMN stream_id TEXT NOT NULL DEFAULT '';

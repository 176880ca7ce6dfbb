-- JSON: the bank ids that an OFX file replaced or deleted, so that an older file does not bring them back.
ALTER TABLE imports ADD COLUMN corrections TEXT NOT NULL DEFAULT '{}';

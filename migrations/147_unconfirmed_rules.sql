-- Set on a rule that was saved without reauthentication while a connection excluded a category.
ALTER TABLE category_rules ADD COLUMN is_unconfirmed BOOLEAN NOT NULL DEFAULT FALSE;

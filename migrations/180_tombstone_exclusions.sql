-- The category of a deleted pending row that a connection excluded, and whether the row had been edited.
-- Rows that may be its posting inherit the category. No foreign key: a missing category means uncategorized.
ALTER TABLE import_tombstones ADD COLUMN excluded_category_id TEXT NOT NULL DEFAULT '';
ALTER TABLE import_tombstones ADD COLUMN is_edited BOOLEAN NOT NULL DEFAULT FALSE;

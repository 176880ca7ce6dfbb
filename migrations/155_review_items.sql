-- An open item that an import or a sync stored, or the resolution of any item.
CREATE TABLE review_items (
    id         TEXT PRIMARY KEY,
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    kind       TEXT NOT NULL,
    details    TEXT NOT NULL, -- JSON; {} for an item that is computed on each read
    resolution TEXT NOT NULL  -- '' while the item is open
);
CREATE INDEX review_items_by_user ON review_items (user_id, resolution);

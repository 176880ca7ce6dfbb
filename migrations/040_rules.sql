-- A user's own rules for categorizing what a bank sends.

CREATE TABLE category_rules (
    id          TEXT PRIMARY KEY,
    user_id     TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    kind        TEXT NOT NULL CHECK (kind IN ('merchant', 'text')),
    pattern     TEXT NOT NULL,
    folded      TEXT NOT NULL, -- the pattern as it is compared
    category_id TEXT NOT NULL REFERENCES categories (id) ON DELETE CASCADE,
    "rename"    TEXT NOT NULL,
    learnt      BOOLEAN NOT NULL,
    UNIQUE (user_id, kind, folded)
);
CREATE INDEX category_rules_by_category ON category_rules (category_id);

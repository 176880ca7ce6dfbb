-- What the rails keep for themselves. No purchase reads these tables.

-- The simulator's own record, as a card network would have one.
CREATE TABLE simulator_payments (
    charge_id      TEXT PRIMARY KEY,
    user_id        TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    card_ref       TEXT NOT NULL,
    amount_minor   BIGINT NOT NULL,
    currency       TEXT NOT NULL,
    state          TEXT NOT NULL,
    captured_minor BIGINT NOT NULL DEFAULT 0,
    refunded_minor BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX simulator_payments_by_user ON simulator_payments (user_id);

-- The Stripe test card that stands in for a wallet card: its id, never its number.
CREATE TABLE issuing_cards (
    id       TEXT PRIMARY KEY,
    user_id  TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    card_ref TEXT NOT NULL,
    currency TEXT NOT NULL,
    UNIQUE (user_id, card_ref, currency)
);

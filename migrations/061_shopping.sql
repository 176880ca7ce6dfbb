-- Where the user buys, where it goes, and at what price.

CREATE TABLE addresses (
    id          TEXT PRIMARY KEY,
    user_id     TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    label       TEXT NOT NULL,
    recipient   TEXT NOT NULL,
    street      TEXT NOT NULL,
    city        TEXT NOT NULL,
    region      TEXT NOT NULL,
    postal_code TEXT NOT NULL,
    country     TEXT NOT NULL,
    is_default  BOOLEAN NOT NULL
);
CREATE INDEX addresses_by_user ON addresses (user_id);

CREATE TABLE outside_shops (
    id          TEXT PRIMARY KEY,
    user_id     TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name        TEXT NOT NULL,
    origin      TEXT NOT NULL,
    mcc         TEXT NOT NULL,
    country     TEXT NOT NULL,
    sealed_link TEXT NOT NULL, -- encrypted, because it may hold an API key
    removed     BOOLEAN NOT NULL -- the row stays, so that an order under way can be settled
);
CREATE INDEX outside_shops_by_user ON outside_shops (user_id);

CREATE TABLE quotes (
    num        {{serial}},
    id         TEXT NOT NULL UNIQUE,
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    expires_at {{time}} NOT NULL,
    kept       BOOLEAN NOT NULL, -- a purchase or a booking rests on it
    quote      TEXT NOT NULL -- JSON
);
CREATE INDEX quotes_by_user ON quotes (user_id);
CREATE INDEX quotes_passing ON quotes (num) WHERE NOT kept;

-- The built-in merchants' own books.
CREATE TABLE shop_orders (
    quote_id   TEXT PRIMARY KEY REFERENCES quotes (id) ON DELETE CASCADE,
    state      TEXT NOT NULL CHECK (state IN ('ACCEPTED', 'REJECTED', 'CANCELLED')),
    created_at {{time}} NOT NULL
);

CREATE TABLE bookings (
    id              TEXT PRIMARY KEY,
    user_id         TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    connection_id   TEXT NOT NULL,
    attempt_id      TEXT NOT NULL UNIQUE,
    restaurant_id   TEXT NOT NULL,
    restaurant_name TEXT NOT NULL,
    date            TEXT NOT NULL,
    time            TEXT NOT NULL, -- HH:MM, on the user's clock
    party_size      BIGINT NOT NULL,
    quote_id        TEXT NOT NULL, -- for the deposit; empty if there is none
    deposit_minor   BIGINT NOT NULL,
    currency        TEXT NOT NULL,
    held_until      {{time}} NOT NULL, -- when an unpaid deposit loses the table
    cancelled       BOOLEAN NOT NULL
);
CREATE INDEX bookings_by_date ON bookings (user_id, date, time, id);

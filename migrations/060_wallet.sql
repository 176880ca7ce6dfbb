-- The user's cards, and the record of each choice between them.

CREATE TABLE wallets (
    user_id        TEXT PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    policy_version BIGINT NOT NULL,
    frozen         BOOLEAN NOT NULL
);

CREATE TABLE cards (
    num        {{serial}},
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    ref        TEXT NOT NULL,
    nickname   TEXT NOT NULL,
    product    TEXT NOT NULL, -- an id in the rewards catalog; empty for a card that the user described
    -- No foreign key: a card stays hidden from a connection that excludes this id, even once the account is gone.
    account_id TEXT NOT NULL,
    status     TEXT NOT NULL CHECK (status IN ('ACTIVE', 'PAUSED', 'FROZEN')),
    is_default BOOLEAN NOT NULL,
    own_terms  TEXT NOT NULL, -- JSON, as are the rest
    choices    TEXT NOT NULL,
    offers     TEXT NOT NULL,
    prefills   TEXT NOT NULL,
    UNIQUE (user_id, ref)
);
CREATE UNIQUE INDEX cards_one_per_account ON cards (user_id, account_id) WHERE account_id <> '';

CREATE TABLE decisions (
    num           {{serial}},
    id            TEXT NOT NULL UNIQUE,
    user_id       TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    connection_id TEXT NOT NULL,
    created_at    {{time}} NOT NULL,
    kept          BOOLEAN NOT NULL, -- a purchase rests on it
    decision      TEXT NOT NULL -- JSON: inputs, versions and result
);
CREATE INDEX decisions_by_user ON decisions (user_id);
CREATE INDEX decisions_passing ON decisions (connection_id, num) WHERE NOT kept;

-- How a person proves who they are to the dashboard.

CREATE TABLE sessions (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    token_hash   TEXT NOT NULL UNIQUE,
    purpose      TEXT NOT NULL, -- the request that the sign-in may still confirm, if any
    address      TEXT NOT NULL,
    user_agent   TEXT NOT NULL,
    created_at   {{time}} NOT NULL,
    last_seen_at {{time}} NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user_id);

CREATE TABLE passkeys (
    id           TEXT PRIMARY KEY, -- a hash of the credential's id
    user_id      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name         TEXT NOT NULL,
    credential   TEXT NOT NULL, -- JSON: the public key, flags and counter
    created_at   {{time}} NOT NULL,
    last_used_at {{time}}
);
CREATE INDEX passkeys_by_user ON passkeys (user_id);

-- Good once, for one purpose: passkey challenges and set-up links.
CREATE TABLE challenges (
    hash       TEXT PRIMARY KEY,
    purpose    TEXT NOT NULL,
    state      TEXT NOT NULL,
    expires_at {{time}} NOT NULL
);

CREATE TABLE guess_counts (
    subject   TEXT PRIMARY KEY, -- a hash of an address, an account or both
    guesses   BIGINT NOT NULL,
    resets_at {{time}} NOT NULL
);

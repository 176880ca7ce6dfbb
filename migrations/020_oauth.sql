-- The authorization server. Every table has expires_at, by which it is purged.

CREATE TABLE oauth_clients (
    id            TEXT PRIMARY KEY, -- random, or the address of a metadata document
    name          TEXT NOT NULL,
    redirect_uris TEXT NOT NULL, -- JSON
    secret_hash   TEXT NOT NULL, -- empty for a public client
    fresh_until   {{time}},
    expires_at    {{time}} NOT NULL
);

CREATE TABLE oauth_grants (
    id            TEXT PRIMARY KEY,
    connection_id TEXT NOT NULL REFERENCES connections (id) ON DELETE CASCADE,
    client_id     TEXT NOT NULL REFERENCES oauth_clients (id) ON DELETE CASCADE,
    resource      TEXT NOT NULL,
    offered       TEXT NOT NULL, -- JSON
    expires_at    {{time}} NOT NULL
);
CREATE INDEX oauth_grants_by_connection ON oauth_grants (connection_id);
CREATE INDEX oauth_grants_by_client ON oauth_grants (client_id);

CREATE TABLE oauth_tokens (
    hash           TEXT PRIMARY KEY,
    kind           TEXT NOT NULL,
    grant_id       TEXT NOT NULL REFERENCES oauth_grants (id) ON DELETE CASCADE,
    redirect_uri   TEXT NOT NULL,
    code_challenge TEXT NOT NULL,
    spent_at       {{time}},
    expires_at     {{time}} NOT NULL
);
CREATE INDEX oauth_tokens_by_grant ON oauth_tokens (grant_id);
CREATE INDEX oauth_tokens_by_expiry ON oauth_tokens (expires_at);

CREATE TABLE oauth_throttles (
    address    TEXT PRIMARY KEY, -- the caller's, or "grant" and a grant's id
    attempts   BIGINT NOT NULL,
    expires_at {{time}} NOT NULL
);

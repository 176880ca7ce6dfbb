-- Who may call, and the record of what they called.

CREATE TABLE server_settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE users (
    id            TEXT PRIMARY KEY,
    email         TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    time_zone     TEXT NOT NULL,
    currency      TEXT NOT NULL,
    may_connect   BOOLEAN NOT NULL,
    is_demo       BOOLEAN NOT NULL,
    created_at    {{time}} NOT NULL
);

CREATE TABLE connections (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name         TEXT NOT NULL,
    client_id    TEXT NOT NULL, -- empty for an API key
    key_hash     TEXT UNIQUE,
    key_hint     TEXT NOT NULL,
    fence        TEXT NOT NULL, -- JSON
    created_at   {{time}} NOT NULL,
    changed_at   {{time}} NOT NULL,
    expires_at   {{time}},
    revoked_at   {{time}},
    suspended_at {{time}}
);
CREATE INDEX connections_by_user ON connections (user_id);
CREATE UNIQUE INDEX connections_one_per_client ON connections (user_id, client_id)
    WHERE client_id <> '' AND revoked_at IS NULL;

-- Apart from connections, because every call updates it.
CREATE TABLE connection_usage (
    connection_id TEXT PRIMARY KEY REFERENCES connections (id) ON DELETE CASCADE,
    window_start  {{time}} NOT NULL,
    calls         BIGINT NOT NULL,
    last_used_at  {{time}}
) {{clustered}};

CREATE TABLE audit_log (
    id            {{serial}},
    user_id       TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    connection_id TEXT NOT NULL,
    request_id    TEXT NOT NULL,
    at            {{time}} NOT NULL,
    door          TEXT NOT NULL,
    operation     TEXT NOT NULL,
    arguments     TEXT NOT NULL,
    outcome       TEXT NOT NULL
);
CREATE INDEX audit_log_by_user ON audit_log (user_id, id);

CREATE TABLE idempotency_keys (
    connection_id   TEXT NOT NULL REFERENCES connections (id) ON DELETE CASCADE,
    operation       TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    request_hash    TEXT NOT NULL,
    attempt_id      TEXT NOT NULL,
    result          TEXT NOT NULL, -- JSON, before redaction; empty for a staged write
    expires_at      {{time}},
    PRIMARY KEY (connection_id, operation, idempotency_key)
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

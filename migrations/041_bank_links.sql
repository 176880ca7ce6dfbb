-- Bank sync: a link is one SimpleFIN access URL, and a feed one account that it reaches.

CREATE TABLE bank_links (
    id             TEXT PRIMARY KEY,
    user_id        TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    sealed_url     TEXT NOT NULL,
    host           TEXT NOT NULL,
    created_at     {{time}} NOT NULL,
    suspended_at   {{time}},
    error_code     TEXT NOT NULL,
    error_message  TEXT NOT NULL,
    fetched_at     {{time}},          -- the last request for recent rows, whatever came of it
    next_sync_at   {{time}},          -- null while only the user can move things on
    busy_until     {{time}} NOT NULL, -- the lease of the replica that is syncing
    quota_spent_to {{time}} NOT NULL  -- when the allowance of requests will be whole again
);
CREATE INDEX bank_links_by_user ON bank_links (user_id);
CREATE INDEX bank_links_due ON bank_links (next_sync_at);

CREATE TABLE bank_feeds (
    id             TEXT PRIMARY KEY,
    link_id        TEXT NOT NULL REFERENCES bank_links (id) ON DELETE CASCADE,
    sealed_key     TEXT NOT NULL, -- the server's ids for the account, which may be its number
    name           TEXT NOT NULL,
    institution    TEXT NOT NULL,
    currency       TEXT NOT NULL, -- empty for miles and points
    account_id     TEXT UNIQUE REFERENCES accounts (id) ON DELETE SET NULL,
    error_code     TEXT NOT NULL,
    error_message  TEXT NOT NULL,
    last_synced_at {{time}},
    -- Rows are in from covered_from to the last sync, and wanted back to wanted_from.
    covered_from   TEXT NOT NULL,
    wanted_from    TEXT NOT NULL
);
CREATE INDEX bank_feeds_by_link ON bank_feeds (link_id);

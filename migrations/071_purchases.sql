-- Purchases, and the authority for them.

-- One row holds an intent, its one payment attempt and its order, so that the
-- three states always change together.
CREATE TABLE intents (
    id                    TEXT PRIMARY KEY,
    user_id               TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    connection_id         TEXT NOT NULL,
    connection_name       TEXT NOT NULL,
    quote_id              TEXT NOT NULL,
    decision_id           TEXT NOT NULL,
    quote                 TEXT NOT NULL, -- JSON
    cart_hash             TEXT NOT NULL,
    amount_minor          BIGINT NOT NULL,
    currency              TEXT NOT NULL,
    card_ref              TEXT NOT NULL,
    card_name             TEXT NOT NULL,
    reward_minor          BIGINT NOT NULL,
    fee_minor             BIGINT NOT NULL,
    policy_version        BIGINT NOT NULL,
    mandate_id            TEXT NOT NULL,
    rail                  TEXT NOT NULL,
    prepared_at           {{time}} NOT NULL,
    expires_at            {{time}} NOT NULL,

    status                TEXT NOT NULL,
    account_id            TEXT NOT NULL,
    transaction_id        TEXT NOT NULL,
    approved_at           {{time}},
    denied                BOOLEAN NOT NULL,
    stop                  TEXT, -- JSON
    purchase_id           TEXT NOT NULL,
    submitted_at          {{time}},
    payment_status        TEXT NOT NULL,
    rail_reference        TEXT NOT NULL,
    captured_minor        BIGINT NOT NULL,
    refunded_minor        BIGINT NOT NULL,
    charged_at            {{time}},
    refund_wanted         BOOLEAN NOT NULL,
    stray_hold            BOOLEAN NOT NULL,
    order_id              TEXT NOT NULL,
    order_status          TEXT NOT NULL,
    order_reference       TEXT NOT NULL,
    continue_url          TEXT NOT NULL,
    recall_sent           BOOLEAN NOT NULL,
    observed_reward_minor BIGINT,
    changed_at            {{time}} NOT NULL,
    next_check_at         {{time}},

    notified              BOOLEAN NOT NULL DEFAULT FALSE
);
-- A quote has at most one live intent, and one payment attempt ever.
CREATE UNIQUE INDEX intents_one_per_quote ON intents (quote_id)
    WHERE payment_status <> '' OR status IN ('AWAITING_APPROVAL', 'APPROVED');
CREATE UNIQUE INDEX intents_by_purchase ON intents (purchase_id) WHERE purchase_id <> '';
CREATE INDEX intents_by_status ON intents (user_id, status);
CREATE INDEX intents_by_cart ON intents (user_id, cart_hash);
CREATE INDEX intents_charged ON intents (user_id, charged_at) WHERE charged_at IS NOT NULL;
CREATE INDEX intents_submitted ON intents (user_id, submitted_at, purchase_id) WHERE submitted_at IS NOT NULL;
CREATE INDEX intents_due ON intents (next_check_at) WHERE next_check_at IS NOT NULL;

CREATE TABLE mandates (
    id                 TEXT PRIMARY KEY,
    user_id            TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    connection_id      TEXT NOT NULL REFERENCES connections (id) ON DELETE CASCADE,
    currency           TEXT NOT NULL,
    per_purchase_minor BIGINT NOT NULL,
    total_minor        BIGINT NOT NULL,
    max_count          BIGINT NOT NULL,
    period_days        BIGINT NOT NULL,
    allowed            TEXT NOT NULL, -- JSON: merchants, categories, cards and addresses
    starts_at          {{time}} NOT NULL,
    ends_at            {{time}} NOT NULL,
    created_at         {{time}} NOT NULL,
    revoked_at         {{time}},
    suspended_at       {{time}}
);
CREATE INDEX mandates_by_user ON mandates (user_id, connection_id);

-- Limits over all of a user's connections. A user with no row has the defaults.
CREATE TABLE spending_limits (
    user_id      TEXT PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    currency     TEXT NOT NULL,
    per_purchase BIGINT NOT NULL,
    per_day      BIGINT NOT NULL,
    per_month    BIGINT NOT NULL
);

CREATE TABLE notification_targets (
    user_id        TEXT PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    kind           TEXT NOT NULL,
    host           TEXT NOT NULL,
    sealed_address TEXT NOT NULL, -- encrypted: whoever knows a topic can read it
    last_error     TEXT NOT NULL
);

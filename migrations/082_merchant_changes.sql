-- The merchants and categories whose rows a ledger's latest writes changed, so
-- that a server can bring what it has worked out from those rows up to date.
CREATE TABLE merchant_changes (
    ledger_num  BIGINT NOT NULL REFERENCES ledgers (num) ON DELETE CASCADE,
    num         BIGINT NOT NULL,
    token       TEXT NOT NULL, -- random, since a number is used again after a rollback
    merchant    TEXT NOT NULL,
    category_id TEXT NOT NULL,
    PRIMARY KEY (ledger_num, num)
) {{clustered}};

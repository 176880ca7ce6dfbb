-- A deleted category stays while rows refer to it, and those rows are read as rows
-- of this category. NULL is a category in use, and 0 is uncategorized.
ALTER TABLE categories ADD COLUMN merged_into_num BIGINT;

-- Money in and out of each non-system category, by the category_num stored in the
-- rows. A merge or its undo computes its change to the other totals from these.
CREATE TABLE monthly_category_flows (
    ledger_num   BIGINT NOT NULL REFERENCES ledgers (num) ON DELETE CASCADE,
    category_num BIGINT NOT NULL,
    month        TEXT NOT NULL,
    account_num  BIGINT NOT NULL,
    inflow       BIGINT NOT NULL,
    outflow      BIGINT NOT NULL,
    PRIMARY KEY (ledger_num, category_num, month, account_num)
) {{clustered}};

-- Changes that the user made in the dashboard have no connection.
CREATE INDEX changes_by_owner ON changes (user_id, kind, id) WHERE connection_id = '';

INSERT INTO server_settings (name, value) SELECT 'totals_are_stale', '' WHERE EXISTS (SELECT 1 FROM ledgers) ON CONFLICT DO NOTHING;

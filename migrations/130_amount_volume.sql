-- The sum of the absolute amounts of a ledger's published rows, each divided by
-- 1,000,000,000 minor units and rounded down. Its limit prevents sums from overflowing.
ALTER TABLE ledgers ADD COLUMN amount_volume BIGINT NOT NULL DEFAULT 0;

-- The server rebuilds all stored totals from the rows when it finds this setting.
INSERT INTO server_settings (name, value) SELECT 'totals_are_stale', '' WHERE EXISTS (SELECT 1 FROM ledgers) ON CONFLICT DO NOTHING;

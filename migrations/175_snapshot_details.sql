-- is_from_bank: a statement or a bank feed stated the balance, not the user.
-- includes_holdings: the amount is the account's total value, not only its cash.
-- last_row_id: rows entered by hand on the snapshot's date with a greater id came after it. NULL if none can.
ALTER TABLE balance_anchors ADD COLUMN is_from_bank BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE balance_anchors ADD COLUMN includes_holdings BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE balance_anchors ADD COLUMN last_row_id TEXT;
ALTER TABLE balances ADD COLUMN includes_holdings BOOLEAN NOT NULL DEFAULT FALSE;

UPDATE balance_anchors SET is_from_bank = TRUE
WHERE batch_num <> 0 OR account_num IN (SELECT num FROM accounts WHERE bank_link_id <> '');

-- A bank feed states totals, and an OFX investment statement was stored as its positions plus its cash.
UPDATE balance_anchors SET includes_holdings = TRUE
WHERE account_num IN (SELECT num FROM accounts WHERE bank_link_id <> '')
   OR batch_num IN (SELECT batch_num FROM imports WHERE report LIKE '%"format":"ofx"%')
      AND account_num IN (SELECT num FROM accounts WHERE type = 'investment' OR id IN (SELECT account_id FROM holdings));

-- Any other balance counted instead of the holdings, so it may have been entered as a total. Adding the holdings
-- to a total would count them twice, so the balances are cash only if the latest is less than half of the holdings.
UPDATE balance_anchors SET includes_holdings = TRUE
WHERE account_num IN (
    SELECT a.num FROM accounts a
    WHERE 2 * (SELECT s.amount FROM balance_anchors s WHERE s.account_num = a.num ORDER BY s.date DESC, s.stated_at DESC LIMIT 1)
        >= (SELECT SUM(h.value) FROM holdings h WHERE h.account_id = a.id));

UPDATE balances SET includes_holdings = TRUE
WHERE (SELECT s.includes_holdings FROM balance_anchors s WHERE s.account_num = balances.account_num ORDER BY s.date DESC, s.stated_at DESC LIMIT 1);

INSERT INTO split_categories (position, category_num, amount)
SELECT position, slice.value ->> 'category_num', SUM(slice.value ->> 'amount')
FROM transactions, json_each(details, '$.splits') slice WHERE category_num = -1 GROUP BY 1, 2;

-- position >> 30 is a period of 32 days in one ledger. Leading with it keeps an
-- import's inserts on few pages, and lets a list stop at the period that fills it.
CREATE INDEX transactions_by_amount ON transactions (position >> 30, amount);
CREATE INDEX transactions_by_merchant ON transactions (position >> 30, lower(substr(merchant, 1, 24)), account_num);

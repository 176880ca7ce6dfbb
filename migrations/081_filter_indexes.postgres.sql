INSERT INTO split_categories (position, category_num, amount)
SELECT position, (slice ->> 'category_num')::BIGINT, SUM((slice ->> 'amount')::BIGINT)
FROM transactions, json_array_elements(NULLIF(details, '')::JSON -> 'splits') slice WHERE category_num = -1 GROUP BY 1, 2;

-- position >> 30 is a period of 32 days in one ledger. Leading with it keeps an
-- import's inserts on few pages, and lets a list stop at the period that fills it.
CREATE INDEX transactions_by_amount ON transactions ((position >> 30), amount);
CREATE INDEX transactions_by_merchant ON transactions ((position >> 30), lower(substr(merchant, 1, 24) COLLATE "C"), account_num);

-- Every search reads the whole list of pending entries, which is 4 MB by default.
ALTER INDEX transaction_search_by_trigram SET (gin_pending_list_limit = 512);

-- Adds the system category Charity to every ledger. No transaction changes category.
--
-- It is a child of Gifts & Donations, so every stored exclusion and budget for that category includes it.
-- A user's own category named Charity keeps its name, and the system category gets another.
-- The id is a permutation of the parent's with one digit changed, because the databases share no UUID function.
INSERT INTO categories (id, user_id, parent_id, system_key, name, type, icon, color, batch_num)
SELECT
    substr(gifts.id, 1, 24) || CASE WHEN substr(gifts.id, 25, 1) = 'c' THEN 'd' ELSE 'c' END
        || substr(gifts.id, 31, 6) || substr(gifts.id, 26, 5),
    gifts.user_id,
    gifts.id,
    'charity',
    CASE
        WHEN EXISTS (SELECT 1 FROM categories own WHERE own.user_id = gifts.user_id AND lower(own.name) = 'charity')
        THEN 'Charity (built-in)'
        ELSE 'Charity'
    END,
    'expense', '', '', 0
FROM categories gifts
WHERE gifts.system_key = 'gifts'
ORDER BY gifts.num;

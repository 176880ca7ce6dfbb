-- A feed's possible duplicates become a review item. The feed stored only the existing row of each pair.
INSERT INTO possible_duplicates (id, user_id, existing_ids, added_ids)
SELECT bank_feeds.id, bank_links.user_id, bank_feeds.possible_duplicates, '[]'
FROM bank_feeds JOIN bank_links ON bank_links.id = bank_feeds.link_id
WHERE bank_feeds.possible_duplicates LIKE '["%';

ALTER TABLE bank_feeds DROP COLUMN possible_duplicates;

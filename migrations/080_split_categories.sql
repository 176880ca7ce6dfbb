-- Finds the splits that have a slice in a category. The slices themselves are in transactions.details.
CREATE TABLE split_categories (
    position     BIGINT NOT NULL REFERENCES transactions (position) ON DELETE CASCADE,
    category_num BIGINT NOT NULL, -- 0 is uncategorized
    amount       BIGINT NOT NULL, -- of the slices in the category
    PRIMARY KEY (position, category_num)
) {{clustered}};
CREATE INDEX split_categories_by_category ON split_categories (category_num, position);

-- Amount filters compute the visible amount of a split from split_categories.
DROP TABLE split_amounts;

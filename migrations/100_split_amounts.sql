-- What a split can come to for a reader who sees only some of its categories.
CREATE TABLE split_amounts (
    position BIGINT NOT NULL REFERENCES transactions (position) ON DELETE CASCADE,
    amount   BIGINT NOT NULL, -- -9223372036854775807 stands for any
    PRIMARY KEY (position, amount)
) {{clustered}};
CREATE INDEX split_amounts_by_amount ON split_amounts ((position >> 30), amount);

INSERT INTO split_amounts (position, amount) SELECT position, -9223372036854775807 FROM transactions WHERE category_num = -1;

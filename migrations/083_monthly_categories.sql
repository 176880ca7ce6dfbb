-- monthly_totals summed over a currency's accounts, for the reports that cover them all.
CREATE TABLE monthly_categories (
    ledger_num   BIGINT NOT NULL REFERENCES ledgers (num) ON DELETE CASCADE,
    currency     TEXT NOT NULL,
    month        TEXT NOT NULL,
    category_num BIGINT NOT NULL,
    income       BIGINT NOT NULL,
    expenses     BIGINT NOT NULL,
    PRIMARY KEY (ledger_num, currency, month, category_num)
) {{clustered}};

INSERT INTO monthly_categories (ledger_num, currency, month, category_num, income, expenses)
SELECT ledger_num, currency, month, category_num, SUM(income), SUM(expenses)
FROM monthly_totals JOIN accounts ON num = account_num GROUP BY ledger_num, currency, month, category_num;

-- Set when a new account is excluded automatically, and cleared when the user next saves the connection.
ALTER TABLE connections ADD COLUMN has_new_exclusions BOOLEAN NOT NULL DEFAULT FALSE;

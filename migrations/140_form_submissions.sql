-- Dashboard form submissions of the last day, so that a repeated one has no second effect.
-- A response cannot be decrypted without the form's token, which only the browser has.
CREATE TABLE form_submissions (
    id              TEXT PRIMARY KEY, -- a MAC of the owner, token, URL and fields
    user_id         TEXT REFERENCES users (id) ON DELETE CASCADE, -- NULL for a sign-in or sign-up form
    owner_hash      TEXT NOT NULL,
    is_complete     BOOLEAN NOT NULL,
    sealed_response TEXT NOT NULL, -- empty if there is no response to replay
    updated_at      {{time}} NOT NULL
);
CREATE INDEX form_submissions_by_owner ON form_submissions (owner_hash);
CREATE INDEX form_submissions_by_user ON form_submissions (user_id);

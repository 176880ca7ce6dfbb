-- A file between its upload and its import, kept here so that any replica can go on with it.

CREATE TABLE import_uploads (
    id         TEXT PRIMARY KEY, -- also the id of the import that it becomes
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    file_name  TEXT NOT NULL,
    size       BIGINT NOT NULL,
    running    BOOLEAN NOT NULL,
    done       BIGINT NOT NULL,
    total      BIGINT NOT NULL,
    failure    TEXT NOT NULL,
    touched_at {{time}} NOT NULL
);

CREATE TABLE import_upload_chunks (
    upload_id      TEXT NOT NULL REFERENCES import_uploads (id) ON DELETE CASCADE,
    position       BIGINT NOT NULL,
    sealed_content TEXT NOT NULL, -- encrypted, since a statement holds whole account numbers
    PRIMARY KEY (upload_id, position)
);

-- For a staging batch that undoes an import, that import's batch. Its rows are locked against edits.
ALTER TABLE batches ADD COLUMN withdrawn_batch_num BIGINT NOT NULL DEFAULT 0;

-- SQLite's search indexes now also hold what a search for one or two characters needs.
INSERT INTO server_settings (name, value) SELECT 'search_is_stale', '' WHERE EXISTS (SELECT 1 FROM transactions) ON CONFLICT DO NOTHING;

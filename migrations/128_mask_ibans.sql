-- maskIBANs, in mask_ibans.go, runs after this script and rewrites stored text.
SELECT 1;

package backup

// LoadAndMigrate lets the upgrade test run the later migrations on either database.
var LoadAndMigrate = (*File).loadAndMigrate

// SealedColumnResets is exported for the test that compares it with the schema.
var SealedColumnResets = sealedColumnResets

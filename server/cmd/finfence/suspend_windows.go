package main

import "github.com/finfence/finfence/server/internal/platform/database"

// deferSuspension does nothing, because Windows has no job control signals.
func deferSuspension(*database.DB) (stop func()) { return func() {} }

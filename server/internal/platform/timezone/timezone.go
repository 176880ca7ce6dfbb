// Package timezone loads IANA time zones.
package timezone

import (
	"sync"
	"time"
	_ "time/tzdata" // a static binary may run on a host without a time zone database
)

// cache maps a name to its immutable *time.Location, so that each zone file is parsed once.
var cache sync.Map

// Load returns the time zone called name, or UTC if there is none. Callers validate name when they store it.
func Load(name string) *time.Location {
	cached, _ := cache.Load(name)
	if location, ok := cached.(*time.Location); ok {
		return location
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return time.UTC
	}
	cache.Store(name, location)
	return location
}

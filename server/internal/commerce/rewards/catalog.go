package rewards

import (
	_ "embed"
	"encoding/json/v2"
	"sync"
)

//go:embed catalog.json
var catalogFile []byte

// Catalog contains the card products that are built into the server.
type Catalog struct {
	// Version changes with every edit of the cards.
	Version string `json:"version"`
	// Cards is keyed by product id. Wallets store these ids, so an id is never removed.
	Cards map[string]Terms `json:"cards"`
}

// BuiltInCatalog returns the built-in catalog, which callers must not modify.
var BuiltInCatalog = sync.OnceValue(func() Catalog {
	var catalog Catalog
	if err := json.Unmarshal(catalogFile, &catalog, json.RejectUnknownMembers(true)); err != nil {
		panic("rewards: catalog.json: " + err.Error())
	}
	return catalog
})

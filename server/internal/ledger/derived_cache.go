package ledger

// derivedCacheSize is the number of results that a Store caches for higher layers.
const derivedCacheSize = 128

// GetDerived returns the value that PutDerived stored under key for this user, or the zero T.
// The caller must validate it against the change log, because no write evicts it.
func (v *View) GetDerived[T any](key string) T {
	cached, _ := v.store.derived.Get(v.UserID + " " + key)
	value, _ := cached.(T)
	return value
}

// PutDerived caches value, a result computed from this view, in the Store's memory.
// key must include every setting that value depends on, v.Privacy in particular.
func (v *View) PutDerived(key string, value any) {
	v.store.derived.Add(v.UserID+" "+key, value)
}

// Memoize returns the result of load, and calls it only once per key in a read-only view. Callers must not modify the result.
func (v *View) Memoize[T any](key string, load func() (T, error)) (T, error) {
	if value, exists := v.memoized[key].(T); exists {
		return value, nil
	}
	value, err := load()
	if err == nil && v.memoized != nil {
		v.memoized[key] = value
	}
	return value, err
}

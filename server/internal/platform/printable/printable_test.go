package printable_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/platform/printable"
)

func TestSanitizeLine_RemovesUnsafeTextAndTruncates(t *testing.T) {
	assert.Equal(t, "Café au lait", printable.SanitizeLine(" Café\u202e\x00 au\r\n\tlait ", 12))
	assert.Equal(t, "Café…", printable.SanitizeLine("Café au lait", 5))
	assert.NotContains(t, printable.SanitizeLine("4242 4242\u200b 4242\n4242", 40), "4242 4242")
}

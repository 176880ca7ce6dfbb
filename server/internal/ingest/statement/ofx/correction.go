package ofx

import (
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/overlap"
)

// addCorrection appends to s.Corrected and returns the id of the transaction that record replaces or deletes, if any.
func (s *accountStatement) addCorrection(record aggregate) (target string, deletes bool) {
	target = statement.CleanText(record.values["CORRECTFITID"])
	action := record.values["CORRECTACTION"]
	if overlap.IsPlaceholderID(target) || action != "DELETE" && action != "REPLACE" {
		return "", false
	}
	s.Corrected = append(s.Corrected, target)
	return target, action == "DELETE"
}

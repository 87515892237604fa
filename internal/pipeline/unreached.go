package pipeline

import (
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/listing"
)

// reportUnreached notes the first failure that looks like an outage: a listing, a feed that gave nothing, or
// a location that did not fail last time. A link that stays dead among good ones is not worth a whole fetch.
func (d *dataset) reportUnreached(source string, sessions []*session, before listing.Feeds, accepted ledger.FailureSet) {
	for i, s := range sessions {
		known := map[string]bool{}
		for _, failure := range before[i].Last.Failures {
			known[failure.Location] = true
		}
		for _, failure := range s.failures {
			outage := failure.Listing || !s.anyChanged && !s.anyConfirmed || !known[failure.Location]
			if outage && !accepted.Has(ledger.FailureID([]byte(failure.Location))) {
				d.report(source, func(result *Result) { result.Unreached = failure.Location + ": " + failure.Error })
				return
			}
		}
	}
}

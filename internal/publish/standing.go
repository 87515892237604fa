package publish

import (
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/publish/holdings"
	"github.com/millrace/millrace/internal/publish/spool"
	"github.com/millrace/millrace/internal/stamp"
)

// Standing is how an index stands by its ledger. The engine is not asked.
type Standing struct {
	// State is "never built", "unfinished" during a sync or after one that failed, "behind" its tables or its file, or "ok".
	State     string `json:"state"`
	Documents int64  `json:"documents"`
	Rejected  int64  `json:"rejected"`
}

// Stand reads a ledger.
func Stand(ledger *holdings.Ledger, o *Options, links []Link, stamps stamp.Stamps) (Standing, error) {
	s := Standing{State: "ok"}
	switch {
	case ledger.Sending:
		s.State = "unfinished"
	case ledger.Generation == "":
		s.State = "never built"
	case ledger.Definition != o.digest(links) || moved(ledger, o.Tables(links), stamps):
		s.State = "behind"
	}
	err := eachEntry(ledger, func(e holdings.Entry) error {
		if len(e.Reason) > 0 {
			s.Rejected++
		} else {
			s.Documents++
		}
		return nil
	})
	return s, err
}

func (o *Options) digest(links []Link) string {
	return digest(o.Rows, o.ID, o.Graph, o.Search, o.Facets, o.Title, o.Date, o.Amount, o.Public, links)
}

// moved reports whether any of the tables has a newer stamp than the ledger.
func moved(ledger *holdings.Ledger, tables []string, stamps stamp.Stamps) bool {
	return slices.ContainsFunc(tables, func(name string) bool {
		return stamps[assemble.Key(name)].Change != ledger.Stamps[assemble.Key(name)].Change
	})
}

func eachEntry(ledger *holdings.Ledger, visit func(holdings.Entry) error) error {
	var buffer []byte
	for part := range spool.Parts {
		if err := ledger.Each(part, &buffer, visit); errors.Is(err, holdings.ErrDamaged) {
			return fmt.Errorf("%w: delete %s, and the next run builds the index again", err, ledger.Dir())
		} else if err != nil {
			return err
		}
	}
	return nil
}

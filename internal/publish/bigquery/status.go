package bigquery

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/state"
)

// grace is how much longer than Options.Every changes may wait before the table is late.
const grace = time.Hour

// The states of a table.
const (
	Current   = "ok"
	NeverSent = "never sent"
	Behind    = "behind"
	Late      = "late"
	Failed    = "failed"
)

// Status is how a table stands, as far as is known without asking BigQuery.
type Status struct {
	State string `json:"state"`
	Rows  int64  `json:"rows"`
	// Sent is when the last batch was applied, and Waiting since when changes are known to wait.
	Sent    time.Time `json:"sent,omitzero"`
	Waiting time.Time `json:"waiting,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// Stand reads a table's ledger. With the warehouse's stamps, which may be nil, it also sees changes that no Sync has met.
func Stand(ctx context.Context, db *state.DB, o *Options, stamps stamp.Stamps, now time.Time) (Status, error) {
	l, err := openLedger(ctx, db, o.To.Table)
	if err != nil {
		return Status{}, err
	}
	s := Status{State: Current, Rows: l.Rows, Sent: l.Sent, Waiting: l.Waiting, Error: l.Failure}
	switch {
	case l.Failure != "":
		s.State = Failed
	case !l.Waiting.IsZero() && now.Sub(l.Waiting) > o.Every+grace:
		s.State = Late
	case l.Sent.IsZero():
		s.State = NeverSent
	case !l.Waiting.IsZero() || l.Batch != "" || stamps != nil && o.basis(stamps) != l.Basis:
		s.State = Behind
	}
	return s, nil
}

package pipeline

import (
	"context"
	"math"
	"os"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
)

// trialEnd is what replaying some loads in scratch gave.
type trialEnd struct {
	ledger.Head
	trail *ledger.Trail
}

// thinnest returns a Retention under which the loads give the same state and rows as under old, or nil if it finds none.
// All later steps follow from that state, and so are the same too.
func (r *replay) thinnest(ctx context.Context, loads []archive.Load, old *archive.Retention, versions []version) (*archive.Retention, error) {
	var followed map[ledger.ID]bool
	// A record that thinning would change is followed the second time: it keeps all its sightings.
	for range 2 {
		want, err := r.try(ctx, loads, old, followed)
		if err != nil {
			return nil, err
		}
		next := want.retention(loads[len(loads)-1], old, versions)
		got, err := r.try(ctx, loads, next, nil)
		if err != nil {
			return nil, err
		}
		if followed = want.trail.Differing(got.trail); len(followed) == 0 && slices.EqualFunc(want.Feeds, got.Feeds, sameDates) {
			return next, nil
		}
	}
	return nil, nil
}

func sameDates(a, b ledger.FeedState) bool {
	return a.AsOf == b.AsOf && a.SweepAsOf == b.SweepAsOf && a.NextSweepAsOf == b.NextSweepAsOf
}

// try replays loads under a Retention, and touches neither the warehouse nor the cache.
func (r *replay) try(ctx context.Context, loads []archive.Load, retention *archive.Retention, followed map[ledger.ID]bool) (*trialEnd, error) {
	source := *r.source
	var err error
	if source.CacheDir, err = os.MkdirTemp(source.TempDir, "keep-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(source.CacheDir)
	source.Retention, source.Trail, source.Limits.Docs = retention, &ledger.Trail{Followed: followed}, math.MaxInt
	trial := &replay{source: &source, manifests: r.manifests, state: &ledger.State{}}
	defer trial.close()
	if _, err := trial.replay(ctx, nil, loads); err != nil {
		return nil, err
	}
	return &trialEnd{trial.state.Head, source.Trail}, nil
}

// retention keeps, of the superseded documents, what the trial rests on.
func (o *trialEnd) retention(last archive.Load, old *archive.Retention, versions []version) *archive.Retention {
	next := &archive.Retention{Through: last.Through, Run: last.Run.Number, Thinned: map[uint32]archive.Numbers{}, Exact: map[string]int{}}
	positions, failing := o.trail.Needs()
	for i := range o.Docs {
		switch number, doc := uint32(i), &o.Docs[i]; {
		// Damage and a short count decide whether a snapshot was complete, so such a document must read as it did.
		case !versions[i].superseded || failing[number] || len(doc.Damage) > 0 || doc.Short():
		case len(positions[number]) > 0:
			next.Thinned[number] = positions[number]
		default:
			next.Dropped = append(next.Dropped, int64(number))
		}
	}
	for id := range o.trail.Followed {
		rid, from := id.String(), 0
		if old != nil {
			var exact bool
			if from, exact = old.Exact[rid]; !exact {
				from = old.Through
			}
		}
		next.Exact[rid] = from
	}
	return next
}

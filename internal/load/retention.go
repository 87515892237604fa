package load

import (
	"context"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
)

// retain has a step through a manifest obey the source's Retention, and reports whether that reaches so far.
func (s *Source) retain(step *ledger.Step, through int) bool {
	if step.Trail = s.Trail; s.Trail != nil {
		s.Trail.Step = through
	}
	kept := s.Retention
	if kept == nil || through > kept.Through {
		return false
	}
	step.Sparse = func(id ledger.ID) bool {
		if through == kept.Through || len(kept.Exact) == 0 {
			return through < kept.Through
		}
		from, exact := kept.Exact[id.String()]
		return !exact || through < from
	}
	return true
}

// counting returns the positions that still count in a document, if it has been thinned, and whether it has been dropped.
func (st *stage) counting(doc uint32) (only *archive.Numbers, dropped bool) {
	if !st.retained {
		return nil, false
	}
	if positions, thinned := st.source.Retention.Thinned[doc]; thinned {
		return &positions, false
	}
	return nil, st.source.Retention.Dropped.Has(int64(doc))
}

// EachVersion visits the documents of a source's first manifests in the order of the ledger's numbers. It reads none of them.
func (s *Source) EachVersion(ctx context.Context, manifests []*archive.Outline, visit func(feed int, document archive.Document, superseded bool)) error {
	step, err := new(ledger.State).Begin(s.rules(), manifests, func(number int) (*archive.Manifest, error) { return s.Manifest(ctx, number) }, s.TempDir)
	if err != nil {
		return err
	}
	defer step.Close()
	defer step.Descriptions.Close()
	for i := range step.Docs {
		doc := &step.Docs[i]
		document, err := step.Descriptions.Of(doc)
		if err != nil {
			return err
		}
		visit(doc.Feed, document, !doc.Current && !doc.Increments)
	}
	return nil
}

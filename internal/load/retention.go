package load

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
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

// ObjectToRevived judges an edit under which a source's Retention names no documents. The superseded ones that had to
// stay whole are then read whole, without those that came between them and ended their records.
func (r *Review) ObjectToRevived(ctx context.Context, verdict *Verdict, s *Source, known []*archive.Outline) error {
	if s.Retention == nil || s.Retention.Definition != "" {
		return nil
	}
	superseded, err := s.listSuperseded(ctx, r.tx, known)
	if err != nil {
		return err
	}
	for root, table := range s.Dataset.Tables {
		if table.Parent != "" {
			continue
		}
		from := Table(s.Dataset, root).SQL() + " t where " + OfSource(s.Dataset, root, s.Name) + " and _document in (select hash from " + superseded + ")"
		if old := r.oldTable(s.Dataset, root); old >= 0 {
			from += " and not exists (select 1 from " + r.before[old] + " b where b._rid = t._rid and b._document = t._document)" +
				" and _rid in (" + r.differingRecords(s.Dataset, root) + ")"
		}
		count, err := countFrom(ctx, r.tx, from)
		if err != nil {
			return err
		} else if count > 0 {
			verdict.Objections = append(verdict.Objections, fmt.Sprintf(
				"%d of the records of %s would come from superseded documents, and `keep` has dropped those that may have changed or removed them since", count, table.Name))
		}
	}
	return nil
}

// listSuperseded returns a table of the hashes that only superseded documents had, when the Retention was decided.
func (s *Source) listSuperseded(ctx context.Context, tx warehouse.Tx, known []*archive.Outline) (string, error) {
	manifests, err := s.Archive.OutlinesBetween(ctx, s.Dataset.Name, s.Name, known, 0, s.Retention.Through)
	if err != nil {
		return "", err
	}
	current := map[string]bool{}
	if err := s.EachVersion(ctx, manifests, func(_ int, document archive.Document, superseded bool) {
		current[document.SHA256] = current[document.SHA256] || !superseded
	}); err != nil {
		return "", err
	}
	var hashes rowBuffer
	for hash, isCurrent := range current {
		if !isCurrent {
			hashes.add(record.AppendBytes(hashes.next(), hash))
		}
	}
	return fillTemporary(ctx, tx, hashes.batches(), column("hash", schema.Text))
}

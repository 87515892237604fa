package load

import (
	"context"

	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/ledger"
)

// mostParts bounds the division of one document, since whoever reads a part fetches all of it.
const mostParts = 16

// part is what is dealt out: a document, or some of a zip's members. A member is never cut,
// so its positions and its damage are what one process would find.
type part struct {
	index      uint32
	span       container.Span
	size       int64
	remembered bool
	// remember is shared by the parts of a divided document.
	remember *ledger.KnownWriter
}

func isDivided(span container.Span) bool { return span != container.Span{} }

// partsOf divides a document that is more than one process's fair share. The caller closes the parts' remember.
func (st *stage) partsOf(ctx context.Context, r *reading, fairShare int64) ([]part, error) {
	whole := part{index: r.index, size: r.doc.Size, remembered: r.remembered}
	most := min((whole.size+fairShare-1)/fairShare, whole.size/st.source.Cluster.LeastShare, mostParts)
	if most < 2 {
		return []part{whole}, nil
	}
	spans, err := st.pool.Divide(ctx, st.source.Document(ctx, r.doc.Feed, r.doc.Document), int(most))
	if err != nil || len(spans) < 2 {
		return []part{whole}, err
	}
	if r.remembered {
		if whole.remember, err = ledger.CreateKnown(st.source.knownPath(r.doc)); err != nil {
			return nil, err
		}
	}
	parts := make([]part, len(spans))
	for i, span := range spans {
		parts[i] = whole
		parts[i].span, parts[i].size = span, (whole.size+int64(i))/int64(len(spans))
	}
	return parts, nil
}

// readingsOf begins the reading of a share, which has at most one part of a document.
func (st *stage) readingsOf(parts []part) (map[uint32]*reading, error) {
	readings := map[uint32]*reading{}
	for _, p := range parts {
		r, err := st.newReading(p.index, nil)
		if err != nil {
			return nil, err
		}
		r.span, r.remember, readings[p.index] = p.span, p.remember, r
	}
	return readings, nil
}

package explore

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/millrace/millrace/internal/publish/embedded"
	"github.com/millrace/millrace/internal/publish/target"
)

// Documents leave an index only through this file, which keeps every _rid from the public. A _rid is an unsalted hash
// of its record's key, so that to see one, or to filter or sort by it, is a way to check guesses at a key that is not shown.

// Search returns a page of the documents that match.
func (x *Index) Search(ctx context.Context, q embedded.Query) (embedded.Results, error) {
	if err := x.allow(q); err != nil {
		return embedded.Results{}, err
	}
	results, err := x.reader.Search(ctx, q)
	for i, hit := range results.Hits {
		results.Hits[i].Document = x.shown(hit.Document)
	}
	return results, err
}

// Record returns a document, or ErrNotFound.
func (x *Index) Record(id string) (json.RawMessage, error) {
	document, err := x.reader.Get(id)
	if err == nil && document == nil {
		err = fmt.Errorf("record %q: %w", id, ErrNotFound)
	}
	return x.shown(document), err
}

func (x *Index) each(ctx context.Context, q embedded.Query, visit func(document []byte) error) error {
	if err := x.allow(q); err != nil {
		return err
	}
	return x.reader.Each(ctx, q, func(_ string, document []byte) error { return visit(x.shown(document)) })
}

func (x *Index) allow(q embedded.Query) error {
	fields := append([]string{q.Sort.Field}, q.Facets...)
	for _, filter := range q.Filters {
		fields = append(append(fields, filter.Field), filter.Or...)
	}
	if x.public && slices.ContainsFunc(fields, target.IsRID) {
		return &embedded.QueryError{Message: "_rid is not public: use another field"}
	}
	return nil
}

func (x *Index) shown(document []byte) []byte {
	if !x.public {
		return document
	}
	return withoutRIDs(document)
}

// ridEnd is a member from the end of its key on. Within a string the quotes would be escaped.
var ridEnd = regexp.MustCompile(`_rid":(?:"[0-9a-f-]{36}"|null)`)

// withoutRIDs takes compact JSON, and leaves it as it is.
func withoutRIDs(document []byte) []byte {
	kept, copied := make([]byte, 0, len(document)), 0
	for _, match := range ridEnd.FindAllIndex(document, -1) {
		quote := match[0]
		for document[quote] != '"' || document[quote-1] == '\\' {
			quote--
		}
		if !target.IsRID(string(document[quote+1 : match[0]+len("_rid")])) {
			continue
		}
		// The comma before the member goes with it, or for a first member the one after.
		kept, copied = bytes.TrimSuffix(append(kept, document[copied:quote]...), []byte(",")), match[1]
		if kept[len(kept)-1] == '{' && document[copied] == ',' {
			copied++
		}
	}
	return append(kept, document[copied:]...)
}

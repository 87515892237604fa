package embedded

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/schema"
)

// The limits of a query.
const (
	MaxQueryLength = 1000
	MaxQueryWords  = 64
	// MaxWindow bounds Offset + Limit, and FacetLimit. Each has no bound.
	MaxWindow = 10_000
	// MaxFilterValues counts the values and ranges of all filters, once for each field.
	MaxFilterValues = 1000
	// MaxGroups bounds the result of Totals.
	MaxGroups = 1_000_000

	defaultLimit      = 20
	defaultFacetLimit = 10
)

// Query selects the documents that have every word and pass every filter.
type Query struct {
	// Text is plain words, of which the last may be unfinished. Without any, all documents match.
	Text    string
	Filters []Filter
	// Facets names the fields whose values are counted among the matches.
	Facets []string
	// Sort is by rank if it names no field. Ties go by ID.
	Sort Sort
	// Limit is 20 if zero, and FacetLimit 10.
	Offset, Limit, FacetLimit int
}

// Filter passes a document if its field has one of the values, or one in the range.
// For a date or a time, a value or a bound stands for its whole period: 2020, 2020-03 or 2020-03-04.
type Filter struct {
	Field string
	// Or names other fields, any of which may have the value instead.
	Or     []string
	Values []string
	// From and To are included, and either may be empty. A filter with neither, and no values, passes nothing.
	From, To string
}

// Sort puts documents without the field last. Of several values, the one that comes first counts.
type Sort struct {
	Field      string
	Descending bool
}

// Results is a page of hits. Total and the facets' counts are exact, and cover all pages.
type Results struct {
	Total  int     `json:"total"`
	Hits   []Hit   `json:"hits"`
	Facets []Facet `json:"facets,omitempty"`
}

// Hit is a document as it was sent, with the places where the query's words are.
type Hit struct {
	ID         string          `json:"id"`
	Document   json.RawMessage `json:"document"`
	Highlights []Highlight     `json:"highlights,omitempty"`
}

// QueryError is a query that cannot be answered as it stands. Its message is for whoever asked.
type QueryError struct{ Message string }

func (e *QueryError) Error() string { return e.Message }

func refuse(format string, args ...any) error { return &QueryError{fmt.Sprintf(format, args...)} }

var errManyValues = refuse("the filters have more than %d values: use fewer, or a range", MaxFilterValues)

// field accepts only what the layout names, so that no query can make a reader keep columns without end.
func (s *snapshot) field(path string) (target.Field, error) {
	if !s.Layout.Has(path) {
		known := slices.Concat(s.Layout.Facets, s.Layout.Search, s.Layout.Totalled)
		for _, field := range s.Layout.Fields {
			known = append(known, field.Path)
		}
		slices.Sort(known)
		return target.Field{}, refuse("the index has no field %q: use one of %s, or add it to the index's facets",
			path, strings.Join(slices.Compact(known), ", "))
	}
	return target.Field{Path: path, Type: s.Layout.Type(path)}, nil
}

// clause is one word of a query. A compound matches where it is whole, or where all its parts are.
type clause struct {
	parts    []string
	compound string
}

// mayGoOn reports whether the last part counts as a prefix too. That of AT&T or U.S. would match far too much.
func (c clause) mayGoOn() bool { return c.compound == "" || len(c.parts[len(c.parts)-1]) > 1 }

func parseText(text string) (clauses []clause, err error) {
	if utf8.RuneCountInString(text) > MaxQueryLength {
		return nil, refuse("the search is longer than %d characters: shorten it", MaxQueryLength)
	}
	count := 0
	for _, w := range new(splitter).split(text) {
		if w.parts == 0 {
			count++
			clauses = append(clauses, clause{parts: []string{string(w.text)}})
			continue
		}
		whole, first := clause{compound: string(w.text)}, len(clauses)-w.parts
		for _, c := range clauses[first:] {
			whole.parts = append(whole.parts, c.parts...)
		}
		clauses = append(clauses[:first], whole)
	}
	if count > MaxQueryWords {
		return nil, refuse("the search has more than %d words: shorten it", MaxQueryWords)
	}
	return clauses, nil
}

// condition is a filter as spans of keys, any of which passes.
type condition []fieldSpan

type fieldSpan struct {
	field target.Field
	span
}

func (s *snapshot) parseFilters(filters []Filter) (conditions []condition, err error) {
	count := 0
	for _, filter := range filters {
		if count += (1 + len(filter.Or)) * max(1, len(filter.Values)); count > MaxFilterValues {
			return nil, errManyValues
		}
		var c condition
		for _, path := range append([]string{filter.Field}, filter.Or...) {
			field, err := s.field(path)
			if err != nil {
				return nil, err
			}
			spans, err := filter.spans(field)
			if err != nil {
				return nil, err
			}
			for _, keys := range spans {
				c = append(c, fieldSpan{field, keys})
			}
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

func (f Filter) spans(field target.Field) (spans []span, err error) {
	for _, value := range f.Values {
		keys, err := spanOf(field, value)
		if err != nil {
			return nil, err
		}
		// Inside JSON, one document may have 7 where another has "7".
		if spans = append(spans, keys); field.Type.Kind == schema.JSON && keys.from[0] != textKey {
			spans = append(spans, exactly(string(rune(textKey))+value))
		}
	}
	if f.From == "" && f.To == "" {
		return spans, nil
	}
	// An open end stops where the other end's kind of value does.
	var bounds [2]span
	whole := span{string(rune(negativeKey)), string(rune(textKey))}
	for i, value := range []string{f.From, f.To} {
		if value == "" {
			continue
		}
		if bounds[i], err = spanOf(field, value); err != nil {
			return nil, err
		}
		if bounds[i].from[0] == textKey {
			whole = startingWith(string(rune(textKey)))
		}
	}
	if f.From != "" {
		whole.from = bounds[0].from
	}
	if f.To != "" {
		whole.to = bounds[1].to
	}
	return append(spans, whole), nil
}

// spanOf is the keys that a value stands for.
func spanOf(field target.Field, value string) (span, error) {
	key := string(appendKey(nil, field.Type, value, field.Type.Kind == schema.JSON))
	switch {
	case field.Type.IsNumber() && key[0] == textKey && !slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, value):
		return span{}, refuse("%s holds numbers, and %q is not one: write it as 1234.5", field.Path, value)
	case field.Type.IsTime():
		for _, period := range []string{"2006", "2006-01", time.DateOnly, "2006-01-02T15:04", timeKey} {
			if _, err := time.Parse(period, key[1:]); err != nil {
				continue
			}
			if strings.Contains(key, ".") {
				return exactly(key), nil
			}
			return startingWith(key), nil
		}
		return span{}, refuse("%s holds dates, and %q is not one: write it as 2020, 2020-03, 2020-03-04 or 2020-03-04T05:06:07", field.Path, value)
	}
	return exactly(key), nil
}

package load

import (
	"context"
	"fmt"
	"strconv"

	"github.com/millrace/millrace/internal/read"
	"github.com/millrace/millrace/internal/warehouse"
)

// Failure is a record, a document or a fetch that has been set aside.
type Failure struct {
	ID       string `json:"id"`
	Source   string `json:"source"`
	Kind     string `json:"kind"`
	Location string `json:"location"`
	Member   string `json:"member,omitempty"`
	// Position counts Units within the member. It is 0 unless a single record failed.
	Position int64  `json:"position"`
	Unit     string `json:"unit,omitempty"`
	Error    string `json:"error"`
	// Cause is the same for failures that are alike.
	Cause    string `json:"cause"`
	Field    string `json:"field,omitempty"`
	Value    string `json:"value,omitempty"`
	Raw      string `json:"raw"`
	Document string `json:"document,omitempty"`
	RID      string `json:"rid,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Place spells where the failure is.
func (f Failure) Place() string { return Place(f.Location, f.Member, f.Unit, f.Position) }

// Place spells where a record is, such as "a.zip, b.csv, line 7".
func Place(location, member, unit string, position int64) string {
	if member != "" {
		location += ", " + member
	}
	if position > 0 {
		location += fmt.Sprintf(", %s %d", unit, position)
	}
	return location
}

const byPlace = ` order by doc, "position", location, error`

// Each visits the failures in the order of their places.
func (s *Selection) Each(ctx context.Context, visit func(Failure) error) error {
	return s.each(ctx, "", visit)
}

func (s *Selection) each(ctx context.Context, limit string, visit func(Failure) error) error {
	if s.q == nil {
		return nil
	}
	return warehouse.Each(ctx, s.q, func(v [][]byte) error {
		position, _ := strconv.ParseInt(string(v[0]), 10, 64)
		return visit(Failure{
			Source: s.source, Position: position % read.MemberSpan, ID: string(v[1]), Accepted: string(v[13]) == "true" || s.pending.Has(string(v[1])),
			Kind: string(v[2]), Location: string(v[3]), Member: string(v[4]), Unit: string(v[5]), Error: string(v[6]), Cause: string(v[7]),
			Field: string(v[8]), Value: string(v[9]), Raw: string(v[10]), Document: string(v[11]), RID: string(v[12]),
		})
	}, `select "position", id, kind, location, member, unit, error, cause, field, value, raw, document, rid, accepted from `+s.from+byPlace+limit, s.args...)
}

// Count counts the failures.
func (s *Selection) Count(ctx context.Context) (int64, error) {
	if s.q == nil {
		return 0, nil
	}
	return countFrom(ctx, s.q, s.from, s.args...)
}

// Failing returns the full names of the sources that have any failure listed.
func Failing(ctx context.Context, q warehouse.Querier) (map[string]bool, error) {
	failing := map[string]bool{}
	return failing, warehouse.Each(ctx, q, func(v [][]byte) error {
		failing[string(v[0])+"."+string(v[1])] = true
		return nil
	}, "select distinct dataset, source from "+FailuresTable.SQL())
}

func countFrom(ctx context.Context, q warehouse.Querier, from string, args ...any) (int64, error) {
	counts, err := warehouse.Ints(ctx, q, "select count(*) from "+from, args...)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

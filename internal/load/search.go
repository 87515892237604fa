package load

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/warehouse"
)

// groupSQL is Failure.Group.
const groupSQL = `substr(md5(kind || '/' || coalesce(field, '') || '/' || coalesce(cause, '')), 1, 16)`

// Group is the same for failures of one kind, field and cause.
func (f Failure) Group() string {
	sum := md5.Sum([]byte(f.Kind + "/" + f.Field + "/" + f.Cause))
	return hex.EncodeToString(sum[:8])
}

// Filter picks failures. The zero Filter picks all that are not accepted.
type Filter struct {
	ID    string `json:"id,omitempty"`
	Group string `json:"group,omitempty"`
	// Search is text in the location, the member, the error or the bytes, in any case.
	Search string `json:"search,omitempty"`
	// Accepted picks the accepted failures instead.
	Accepted bool `json:"accepted,omitempty"`
	// Either picks failures whether they are accepted or not.
	Either bool `json:"-"`
}

// Matches does for one failure what a Selection does in SQL.
func (f Filter) Matches(failure Failure) bool {
	if !f.Either && failure.Accepted != f.Accepted || f.ID != "" && f.ID != failure.ID || f.Group != "" && f.Group != failure.Group() {
		return false
	}
	return f.Search == "" || strings.Contains(strings.ToLower(failure.Location+"\n"+failure.Member+"\n"+failure.Error+"\n"+failure.Raw), strings.ToLower(f.Search))
}

// Group is one source's failures of one cause.
type Group struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Kind   string `json:"kind"`
	Field  string `json:"field,omitempty"`
	Cause  string `json:"cause"`
	Count  int64  `json:"count"`
}

// Selection is those of a source's failures that a Filter picks. The warehouse does the sifting.
// The zero Selection is empty.
type Selection struct {
	q       warehouse.Querier
	source  string
	pending ledger.FailureSet
	from    string
	args    []any
}

// Select runs no query yet. pending is the IDs accepted by manifests that the warehouse has not applied, as during a hold.
func Select(q warehouse.Querier, dataset, source string, pending []string, f Filter) *Selection {
	s := &Selection{q: q, source: dataset + "." + source, pending: ledger.FailureSet{}.With(pending), from: failuresOf(dataset, source)}
	where := func(condition, value string) {
		if value != "" {
			s.args = append(s.args, Showable(value))
			s.from += " and " + fmt.Sprintf(condition, "cast($"+strconv.Itoa(len(s.args))+" as text)")
		}
	}
	where("id = %s", f.ID)
	where(groupSQL+" = %s", f.Group)
	where("strpos(lower(concat_ws(chr(10), location, member, error, raw)), lower(%s)) > 0", f.Search)
	if f.Either {
		return s
	}
	isPending := "exists (select 1 from (select unnest(string_to_array(%s, ',')) as id) a where a.id = failures.id)"
	switch {
	case !f.Accepted:
		s.from += " and not accepted"
		where("not "+isPending, strings.Join(pending, ","))
	case len(pending) == 0:
		s.from += " and accepted"
	default:
		where("(accepted or id in (select unnest(string_to_array(%s, ','))))", strings.Join(pending, ","))
	}
	return s
}

// Groups returns the largest groups, and how many groups and failures there are in all.
func (s *Selection) Groups(ctx context.Context, limit int) (largest []Group, groups, failures int64, err error) {
	if s.q == nil {
		return nil, 0, 0, nil
	}
	rows, err := warehouse.Strings(ctx, s.q, fmt.Sprintf(`select kind, field, cause, count(*), count(*) over (), cast(sum(count(*)) over () as bigint)
		from %s group by kind, field, cause order by count(*) desc, %s limit %d`, s.from, groupSQL, limit), s.args...)
	for _, row := range rows {
		group := Group{ID: Failure{Kind: row[0], Field: row[1], Cause: row[2]}.Group(), Source: s.source, Kind: row[0], Field: row[1], Cause: row[2]}
		group.Count, _ = strconv.ParseInt(row[3], 10, 64)
		groups, _ = strconv.ParseInt(row[4], 10, 64)
		failures, _ = strconv.ParseInt(row[5], 10, 64)
		largest = append(largest, group)
	}
	return largest, groups, failures, err
}

// Page returns up to limit failures after the first offset, in the order of their places.
func (s *Selection) Page(ctx context.Context, offset int64, limit int) (page []Failure, err error) {
	err = s.each(ctx, fmt.Sprintf(" limit %d offset %d", limit, offset), func(failure Failure) error {
		page = append(page, failure)
		return nil
	})
	return page, err
}

// IDs returns the failures' IDs.
func (s *Selection) IDs(ctx context.Context) (map[string]bool, error) {
	ids := map[string]bool{}
	if s.q == nil {
		return ids, nil
	}
	return ids, warehouse.Each(ctx, s.q, func(values [][]byte) error {
		ids[string(values[0])] = true
		return nil
	}, "select id from "+s.from, s.args...)
}

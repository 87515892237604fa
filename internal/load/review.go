package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// Limit is how much one run may remove or empty.
type Limit interface {
	Exceeded(count, of int64) bool
	fmt.Stringer
}

// Review judges one source's changes against the live tables. It starts before
// the changes are applied and ends after, within their transaction.
type Review struct {
	tx     warehouse.Tx
	old    schema.Dataset
	source string
	// earlier is a table of the IDs of the failures that were already listed.
	earlier string
	// before holds a copy of the source's rows in each of old's tables, if they are all to be derived again.
	before []string
	// versions is the number of the source's rows in the history of old's root tables, in that case.
	versions int64
}

// Verdict is a review's result.
type Verdict struct {
	archive.Counts
	// Objections is empty if the changes may go live.
	Objections []string
}

// BeginReview starts a review. With reread, the source's rows are about to be erased and derived again.
// Changes that are sure to go live need no copy of the earlier failures, which may be many.
func BeginReview(ctx context.Context, tx warehouse.Tx, old schema.Dataset, source string, reread, sure bool) (*Review, error) {
	r := &Review{tx: tx, old: old, source: source}
	if sure {
		return r, nil
	}
	keep := func(query string) (string, error) {
		name := temporary().SQL()
		_, err := tx.Exec(ctx, "create temp table "+name+" as "+query)
		return name, err
	}
	var err error
	if r.earlier, err = keep("select id from " + failuresOf(old.Name, source) + " and not held and kind <> " + schema.Literal(FailedFetch)); err != nil || !reread {
		return r, err
	}
	for table := range old.Tables {
		name, err := keep("select * from " + Table(old, table).SQL() + " where " + OfSource(old, table, source))
		if err != nil {
			return nil, err
		}
		r.before = append(r.before, name)
	}
	r.versions, err = r.countVersions(ctx, old)
	return r, err
}

func (r *Review) isNew() string {
	return "not exists (select 1 from " + r.earlier + " e where e.id = failures.id)"
}

// tally is what happened to one root table's records. Lost leaves out a change log's deletions.
type tally struct {
	name                string
	live, changed, lost int64
}

// JudgeStep judges one change set, applied as the given run.
func (r *Review) JudgeStep(ctx context.Context, changes *Changes, run int, limit Limit) (Verdict, error) {
	verdict := Verdict{Counts: changes.Counts}
	var tallies []tally
	for root, table := range changes.Tables {
		tallies = append(tallies, tally{name: changes.source.Dataset.Tables[root].Name, live: table.Live, lost: int64(len(table.Removed)) - table.Deleted})
	}
	if err := r.objectToEmptiedBy(ctx, &verdict, changes, run, limit); err != nil {
		return verdict, err
	}
	err := r.objectToLosses(ctx, &verdict, tallies, limit)
	if err == nil && len(verdict.Objections) == 0 {
		err = r.objectToDamage(ctx, &verdict, changes, run, limit)
	}
	return verdict, err
}

// objectToEmptiedBy asks the warehouse only about the tables in which enough records change.
func (r *Review) objectToEmptiedBy(ctx context.Context, verdict *Verdict, changes *Changes, run int, limit Limit) error {
	dataset := changes.source.Dataset
	for root, table := range changes.Tables {
		if !limit.Exceeded(int64(len(table.Changed)), table.Live) {
			continue
		}
		for _, member := range Family(dataset, root) {
			before := fmt.Sprintf("(select * from %s where _source = %s and _ended_run = %d)", History(dataset, member).SQL(), schema.Literal(r.source), run)
			if err := r.objectToEmptied(ctx, verdict, dataset, member, before, dataset.Tables[member].Columns, table.Live, limit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Review) objectToLosses(ctx context.Context, verdict *Verdict, tallies []tally, limit Limit) error {
	for _, t := range tallies {
		switch {
		case t.lost > 0 && t.lost == t.live:
			verdict.Objections = append(verdict.Objections, fmt.Sprintf("it would remove every record of %s (%d)", t.name, t.live))
		case limit.Exceeded(t.lost, t.live):
			verdict.Objections = append(verdict.Objections, fmt.Sprintf("it would remove %d of the %d records of %s, and max_removed is %s", t.lost, t.live, t.name, limit))
		}
	}
	if len(verdict.Objections) > 0 || !slices.ContainsFunc(tallies, func(t tally) bool { return t.lost > 0 }) {
		return nil
	}
	unkeyed, err := r.countNewFailures(ctx, "rid is null and kind = "+schema.Literal(FailedRecord))
	if unkeyed > 0 {
		verdict.Objections = append(verdict.Objections, fmt.Sprintf("it would remove records while %d newly failing have no readable key, and may be the same ones", unkeyed))
	}
	return err
}

func (r *Review) countNewFailures(ctx context.Context, condition string) (int64, error) {
	return countFrom(ctx, r.tx, failuresOf(r.old.Name, r.source)+" and not accepted and "+condition+" and "+r.isNew())
}

// objectToEmptied counts, for each column, the surviving records that had a value in it and now have none.
func (r *Review) objectToEmptied(ctx context.Context, verdict *Verdict, dataset schema.Dataset, table int, before string, columns []schema.Column, live int64, limit Limit) error {
	if len(columns) == 0 {
		return nil
	}
	var filled, emptied []string
	for i, c := range columns {
		filled = append(filled, fmt.Sprintf("count(%s) as c%d", schema.Quote(c.Name), i))
		emptied = append(emptied, fmt.Sprintf("count(*) filter (where b.c%d > 0 and coalesce(a.c%[1]d, 0) = 0)", i))
	}
	counts, err := warehouse.Ints(ctx, r.tx, fmt.Sprintf(`select %s from (select _rid, %s from %s x group by _rid) b
		left join (select _rid, %[2]s from %[4]s where _rid in (select _rid from %[3]s x) group by _rid) a on a._rid = b._rid
		where b._rid in (select _rid from %[5]s)`,
		strings.Join(emptied, ", "), strings.Join(filled, ", "), before, Table(dataset, table).SQL(), Table(dataset, dataset.Root(table)).SQL()))
	for i, count := range counts {
		if limit.Exceeded(count, live) {
			verdict.Objections = append(verdict.Objections, fmt.Sprintf("it would empty %s.%s in %d of %d records, and max_removed is %s",
				dataset.Tables[table].Name, columns[i].Name, count, live, limit))
		}
	}
	return err
}

package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// JudgeReread compares a source's rows, derived again into dataset, with the copy that BeginReview took.
// The changes, which may be nil, are those of the new manifests that came with the edit.
func (r *Review) JudgeReread(ctx context.Context, dataset schema.Dataset, changes *Changes, limit Limit) (Verdict, error) {
	var verdict Verdict
	if changes != nil {
		verdict.Duplicates, verdict.Skipped = changes.Counts.Duplicates, changes.Skipped
	}
	var tallies []tally
	for oldRoot, declared := range r.old.Tables {
		if declared.Parent != "" {
			continue
		}
		t, err := r.compareRoot(ctx, &verdict, dataset, oldRoot, limit)
		if err != nil {
			return verdict, err
		}
		verdict.Added -= t.live - t.lost
		verdict.Changed += t.changed
		verdict.Removed += t.lost
		if root := dataset.Index(declared.Name); changes != nil && root >= 0 {
			t.lost = max(0, t.lost-changes.Tables[root].Deleted)
		}
		tallies = append(tallies, t)
	}
	for root, declared := range dataset.Tables {
		if declared.Parent == "" {
			count, err := warehouse.Ints(ctx, r.tx, "select count(*) from "+Table(dataset, root).SQL()+" where "+OfSource(dataset, root, r.source))
			if err != nil {
				return verdict, err
			}
			verdict.Added += count[0]
		}
	}
	var err error
	if verdict.Failed, err = r.countNewFailures(ctx, "true"); err != nil {
		return verdict, err
	}
	err = r.objectToLosses(ctx, &verdict, tallies, limit)
	return verdict, err
}

func (r *Review) compareRoot(ctx context.Context, verdict *Verdict, dataset schema.Dataset, oldRoot int, limit Limit) (tally, error) {
	t := tally{name: r.old.Tables[oldRoot].Name}
	before, root := r.before[oldRoot], dataset.Index(t.name)
	if root < 0 || dataset.Tables[root].Parent != "" {
		count, err := warehouse.Ints(ctx, r.tx, "select count(*) from "+before)
		if err == nil {
			t.live, t.lost = count[0], count[0]
		}
		return t, err
	}
	counts, err := warehouse.Ints(ctx, r.tx, fmt.Sprintf(`select count(*), count(*) - count(a._rid), count(d._rid) filter (where a._rid is not null)
		from %s b left join %s a on a._rid = b._rid left join (select distinct _rid from (%s) u) d on d._rid = b._rid`,
		before, Table(dataset, root).SQL(), r.differingRecords(dataset, root)))
	if err != nil {
		return t, err
	}
	t.live, t.lost, t.changed = counts[0], counts[1], counts[2]
	if !limit.Exceeded(t.changed, t.live) {
		return t, nil
	}
	for _, table := range Family(dataset, root) {
		if old := r.oldTable(dataset, table); old >= 0 {
			// A column that was dropped on purpose is not emptied.
			kept := slices.DeleteFunc(slices.Clone(dataset.Tables[table].Columns), func(c schema.Column) bool { return r.old.Tables[old].Index(c.Name) < 0 })
			if err := r.objectToEmptied(ctx, verdict, dataset, table, r.before[old], kept, t.live, limit); err != nil {
				return t, err
			}
		}
	}
	return t, nil
}

// oldTable finds the table that one of dataset's continues, or returns -1.
func (r *Review) oldTable(dataset schema.Dataset, table int) int {
	old := r.old.Index(dataset.Tables[table].Name)
	if old >= 0 && r.old.Depth(old) != dataset.Depth(table) {
		return -1
	}
	return old
}

// differingRecords selects the IDs of those whose rows, in a root table or its children, are not as before. They may repeat.
func (r *Review) differingRecords(dataset schema.Dataset, root int) string {
	var differences []string
	for _, table := range Family(dataset, root) {
		differences = append(differences, r.differingIDs(dataset, table))
	}
	return strings.Join(differences, " union all ")
}

// differingIDs selects the records whose rows in one table are not as before. Values are compared as text, since types may have changed.
func (r *Review) differingIDs(dataset schema.Dataset, table int) string {
	after := "(select * from " + Table(dataset, table).SQL() + " where " + OfSource(dataset, table, r.source) + ")"
	old := r.oldTable(dataset, table)
	if old < 0 {
		return "select _rid from " + after + " a"
	}
	same := []string{"a._rid = b._rid"}
	for _, c := range indexColumns[:dataset.Depth(table)] {
		same = append(same, fmt.Sprintf("a.%s = b.%[1]s", c.Name))
	}
	differs := []string{"a._rid is null", "b._rid is null"}
	for _, c := range dataset.Tables[table].Columns {
		if r.old.Tables[old].Index(c.Name) < 0 {
			differs = append(differs, "a."+schema.Quote(c.Name)+" is not null")
		} else {
			differs = append(differs, fmt.Sprintf("cast(a.%s as text) is distinct from cast(b.%[1]s as text)", schema.Quote(c.Name)))
		}
	}
	return fmt.Sprintf("select coalesce(a._rid, b._rid) as _rid from %s a full join %s b on %s where %s",
		after, r.before[old], strings.Join(same, " and "), strings.Join(differs, " or "))
}

package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// keySample is how many changed records are looked at for keys that have passed to other records.
const keySample = 200

// objectToDamage holds the changes that a broken document makes without removing or emptying much.
func (r *Review) objectToDamage(ctx context.Context, verdict *Verdict, changes *Changes, run int, limit Limit) error {
	var openEnds []openEnd
	for _, signs := range changes.signs {
		openEnds = append(openEnds, signs.openEnds...)
		if len(signs.renamed) == 0 {
			continue
		}
		// Fields come and go in sparse records, so it is a new name only if records lose their values by it.
		if emptied, err := r.emptiesAnyColumn(ctx, changes, run, limit); err != nil {
			return err
		} else if emptied {
			verdict.Objections = append(verdict.Objections, fmt.Sprintf(
				"the documents have lost %s, which the mapping reads, and gained %s, which it does not: if that is a new name, have the mapping read both",
				strings.Join(signs.renamed, ", "), strings.Join(signs.unread, ", ")))
		}
	}
	for root, table := range changes.Tables {
		if int64(len(table.Removed)) > table.Deleted {
			if cut, err := r.looksCut(ctx, changes.source.Dataset, root, run, openEnds); err != nil {
				return err
			} else if cut {
				verdict.Objections = append(verdict.Objections, fmt.Sprintf(
					"it would remove records of %s while a document ends in the middle of one, so it may be cut short", changes.source.Dataset.Tables[root].Name))
			}
		}
		if changed := int64(len(table.Changed)); limit.Exceeded(changed, table.Live) {
			moved, err := r.countMoved(ctx, changes.source.Dataset, root, run)
			if err != nil {
				return err
			}
			if 2*moved > min(changed, keySample) {
				verdict.Objections = append(verdict.Objections, fmt.Sprintf(
					"most of the %d changed records of %s have the values that another key had: if the publisher renumbers them, choose a `key` that lasts",
					changed, changes.source.Dataset.Tables[root].Name))
			}
		}
	}
	return nil
}

// ofItself is a limit on a count that no larger number excuses, as when every record that had a rare field loses it.
type ofItself struct{ Limit }

func (l ofItself) Exceeded(count, _ int64) bool { return l.Limit.Exceeded(count, count) }

func (r *Review) emptiesAnyColumn(ctx context.Context, changes *Changes, run int, limit Limit) (bool, error) {
	var verdict Verdict
	err := r.objectToEmptiedBy(ctx, &verdict, changes, run, ofItself{limit})
	return len(verdict.Objections) > 0, err
}

// ObjectToLostHistory judges an edit under which earlier documents fail where they did not, and so give no versions.
func (r *Review) ObjectToLostHistory(ctx context.Context, verdict *Verdict, dataset schema.Dataset) error {
	left, err := r.countVersions(ctx, dataset)
	if err == nil && left < r.versions {
		verdict.Objections = append(verdict.Objections, fmt.Sprintf(
			"earlier documents no longer fit the mapping, so history would lose %d of its %d versions: list the old `from` or `format` beside the new",
			r.versions-left, r.versions))
	}
	return err
}

func (r *Review) countVersions(ctx context.Context, dataset schema.Dataset) (total int64, err error) {
	for root, table := range dataset.Tables {
		if table.Parent == "" {
			count, err := warehouse.Ints(ctx, r.tx, "select count(*) from "+History(dataset, root).SQL()+" where _source = "+schema.Literal(r.source))
			if err != nil {
				return 0, err
			}
			total += count[0]
		}
	}
	return total, nil
}

// countMoved counts, in a sample of the changed records, those that now have all the values that one other record had.
// A change of one column does not count, since amounts and ranks often take each other's place.
func (r *Review) countMoved(ctx context.Context, dataset schema.Dataset, root, run int) (int64, error) {
	table := dataset.Tables[root]
	var texts, differs []string
	for _, c := range table.Columns {
		if !slices.Contains(table.Key, c.Name) && !slices.Contains(table.Volatile, c.Name) && c.Name != table.Version {
			texts = append(texts, fmt.Sprintf("coalesce(cast(a.%s as text), '')", schema.Quote(c.Name)))
			differs = append(differs, fmt.Sprintf("cast(cast(a.%s as text) is distinct from cast(b.%[1]s as text) as integer)", schema.Quote(c.Name)))
		}
	}
	if len(texts) < 2 {
		return 0, nil
	}
	before := fmt.Sprintf("%s where _source = %s and _ended_run = %d and _ended = 'changed'", History(dataset, root).SQL(), schema.Literal(r.source), run)
	values := "md5(array_to_string(array[" + strings.Join(texts, ", ") + "], chr(31)))"
	rewritten := fmt.Sprintf("select %s as v from (select * from %s and _rid in (select _rid from %[2]s order by _rid limit %d)) b join %s a on a._rid = b._rid where %s > 1",
		values, before, keySample, Table(dataset, root).SQL(), balancedSum(differs))
	counts, err := warehouse.Ints(ctx, r.tx, "select count(*) from ("+rewritten+") s")
	if err != nil || counts[0] == 0 {
		return 0, err
	}
	counts, err = warehouse.Ints(ctx, r.tx, fmt.Sprintf(
		"select count(*) from (select v from (select %s as v from (select * from %s) a) o where v in (%s) group by v having count(*) = 1) m", values, before, rewritten))
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// balancedSum adds up terms without the depth of nesting that a warehouse refuses in a wide table.
func balancedSum(terms []string) string {
	if len(terms) == 1 {
		return terms[0]
	}
	return "(" + balancedSum(terms[:len(terms)/2]) + " + " + balancedSum(terms[len(terms)/2:]) + ")"
}

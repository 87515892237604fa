package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// Before returns the tables as they were, and for each the SQL name of a copy of the source's rows.
// It is for the review of a source that is derived again.
func (r *Review) Before() (old schema.Dataset, copies []string) { return r.old, r.before }

// SampleIDs returns up to limit each of the records that deriving the source again added to, changed in and
// removed from a root table. Either dataset may lack the table.
func (r *Review) SampleIDs(ctx context.Context, dataset schema.Dataset, table string, limit int) ([]string, error) {
	const none = "(select cast(null as uuid) as _rid where false)"
	before, after, differing := none, none, none
	if old := r.old.Index(table); old >= 0 && r.old.Depth(old) == 0 {
		before = r.before[old]
	}
	if root := dataset.Index(table); root >= 0 && dataset.Depth(root) == 0 {
		after = "(select _rid from " + Table(dataset, root).SQL() + " where " + OfSource(dataset, root, r.source) + ")"
		differing = r.differingRecords(dataset, root)
	}
	rows, err := warehouse.Strings(ctx, r.tx, fmt.Sprintf(`
		(select _rid from %[2]s a where not exists (select 1 from %[1]s b where b._rid = a._rid) order by 1 limit %[4]d) union all
		(select a._rid from %[2]s a join %[1]s b on b._rid = a._rid where a._rid in (select _rid from (%[3]s) u) order by 1 limit %[4]d) union all
		(select _rid from %[1]s b where not exists (select 1 from %[2]s a where b._rid = a._rid) order by 1 limit %[4]d)`,
		before, after, differing, limit))
	return slices.Concat(rows...), err
}

package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/warehouse"
)

// A view shows its parents' new rows whether or not its own transaction commits. So the rows
// that pass its tests are copied, and while it fails or is skipped it reads that copy.

const lastGoodPrefix = "last_good_"

func lastGoodOf(node *model.Node) model.Relation {
	return model.Relation{Schema: resultsTable.Schema, Name: lastGoodPrefix + keyOf(node.Relation)}
}

// keepsLastGood reports whether a node is a view that a test can fail.
func keepsLastGood(node *model.Node) bool {
	return node.Config.Materialized == "view" && slices.ContainsFunc(node.Children, func(test *model.Node) bool {
		return test.Config.Severity == "error" && (test.Generic == nil || test.Generic.Attached == node)
	})
}

func (r *run) hasLastGood(node *model.Node) bool { return r.kinds[keyOf(lastGoodOf(node))] == table }

// rowsToTest is where the new version's rows are. A view's are copied first, so that its query runs once for all its tests.
func (w *writer) rowsToTest(ctx context.Context) (model.Relation, error) {
	if !keepsLastGood(w.node) {
		return w.target, nil
	}
	copied, create := lastGoodOf(w.node), "create or replace table"
	if w.postgres {
		copied, create = shadowOf(copied), "create table"
	}
	return copied, w.createAs(ctx, create, nameOf(copied), "select * from "+nameOf(w.target))
}

// keepLastGood comes after publish, since the live view may read the old copy until then.
func (w *writer) keepLastGood(ctx context.Context) error {
	kept := lastGoodOf(w.node)
	drop := "drop table if exists " + nameOf(kept)
	switch keeps := keepsLastGood(w.node); {
	case keeps && w.postgres:
		return execAll(ctx, w.tx, drop, rename(table, shadowOf(kept), kept))
	case !keeps && w.hasLastGood(w.node):
		return execAll(ctx, w.tx, drop)
	}
	return nil
}

// fallBack turns the views that were not published to their last good rows.
func (r *run) fallBack(ctx context.Context, outcomes []outcome) (err error) {
	for _, o := range outcomes {
		if o.Status == model.Success || r.kinds[keyOf(o.node.Relation)] != view || !r.hasLastGood(o.node) {
			continue
		}
		failed := r.transact(ctx, func(tx warehouse.Tx) error {
			node := *o.node
			node.Config.Materialized = "view" // The version that failed may be a table.
			w := r.newWriter(tx, &step{node: &node})
			w.compiled.SQL = "select * from " + nameOf(lastGoodOf(w.node))
			replace := func(ctx context.Context) error { return w.replace(ctx, w.compiled.SQL) }
			return inOrder(ctx, w.inspect, replace, w.publish, w.comment)
		})
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("the view %s still shows untested rows: %w", o.Name, failed))
		}
	}
	return err
}

// dropAbandoned removes the copies of views that the project no longer has, which nothing would ever bring up to date.
func (r *run) dropAbandoned(ctx context.Context, tx warehouse.Tx) error {
	abandoned := maps.Clone(r.kinds)
	for _, node := range r.Project.Nodes {
		delete(abandoned, keyOf(lastGoodOf(node)))
	}
	for key := range abandoned {
		schemaName, name, _ := strings.Cut(key, ".")
		if schemaName != resultsTable.Schema || !strings.HasPrefix(name, lastGoodPrefix) {
			continue
		}
		// PostgreSQL does not drop a table that a view reads.
		kept := nameOf(model.Relation{Schema: schemaName, Name: name})
		err := execAll(ctx, tx, "delete from "+kept)
		if err == nil && r.postgres {
			_, err = attempt(ctx, tx, "drop table "+kept)
		} else if err == nil {
			err = execAll(ctx, tx, "drop table "+kept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

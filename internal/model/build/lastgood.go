package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/schema"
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

// rowsToTest is where the new version's rows are. A view's are copied first, so that its query runs once for most of its tests.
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

// readsOnlyRows reports whether a test can be given the copy. Any other may qualify a column with the view's own name.
func readsOnlyRows(test *model.Node) bool {
	return test.Generic != nil && slices.Contains([]string{"unique", "not_null", "accepted_values", "relationships"}, test.Generic.Name)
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
		if err := r.dropCopy(ctx, tx, model.Relation{Schema: schemaName, Name: name}); err != nil {
			return err
		}
	}
	return nil
}

// dropCopy also drops the view, if it was left reading the copy.
func (r *run) dropCopy(ctx context.Context, tx warehouse.Tx, kept model.Relation) error {
	schemaName, name, _ := strings.Cut(strings.TrimPrefix(kept.Name, lastGoodPrefix), ".")
	reading, err := warehouse.Ints(ctx, tx, fmt.Sprintf(
		"select count(*) from information_schema.views where table_schema = %s and table_name = %s and strpos(view_definition, %s) > 0",
		schema.Literal(schemaName), schema.Literal(name), schema.Literal(kept.Name)))
	if err != nil {
		return err
	}
	drop := "drop table " + nameOf(kept)
	if reading[0] > 0 {
		drop = "drop view " + nameOf(model.Relation{Schema: schemaName, Name: name}) + "; " + drop
	}
	if !r.postgres {
		return execAll(ctx, tx, drop)
	}
	// PostgreSQL drops nothing that a user's own view reads, but the rows must go all the same.
	if err := execAll(ctx, tx, "delete from "+nameOf(kept)); err != nil {
		return err
	}
	_, err = attempt(ctx, tx, drop)
	return err
}

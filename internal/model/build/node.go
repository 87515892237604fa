package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/render"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// writer builds one node in a transaction.
type writer struct {
	*run
	*step
	tx       warehouse.Tx
	context  render.Session
	compiled render.Compiled
	// live is the node's relation, and existing what stands there now.
	live     string
	existing relationKind
	// target is where the new version is: the node's relation, or on PostgreSQL a shadow of it.
	target model.Relation
	// tested holds the outcomes of the tests that have run.
	tested []outcome
}

func (r *run) newWriter(tx warehouse.Tx, st *step) *writer {
	return &writer{run: r, step: st, tx: tx, context: r.session(tx), live: nameOf(st.node.Relation), target: st.node.Relation}
}

// perform returns the outcome of a step's node, then those of its tests. After an Error the transaction must be rolled back.
func (r *run) perform(ctx context.Context, tx warehouse.Tx, st *step) []outcome {
	if st.task == nil {
		return []outcome{r.test(ctx, st, st.node, r.session(tx))}
	}
	w := r.newWriter(tx, st)
	built := start(st.node)
	err := w.build(ctx)
	built.SQL = w.compiled.SQL
	if err == nil {
		return append([]outcome{built.finish(model.Success, "")}, w.tested...)
	}
	untested := abandon(st, model.Error, "", st.node.Name+" failed")[1+len(w.tested):]
	return slices.Concat([]outcome{built.finish(model.Error, explain(r.Renderer, st.node, err))}, w.tested, untested)
}

func (w *writer) build(ctx context.Context) error {
	if err := w.inspect(ctx); err != nil {
		return err
	}
	w.context.FullRefresh = w.task.refresh
	w.context.Incremental = w.node.Config.Materialized == "incremental" && w.existing == table && !w.task.refresh
	if err := runHooks(ctx, w.Renderer, w.node, w.node.Config.PreHooks, w.context); err != nil {
		return err
	}
	if err := inOrder(ctx, w.write, w.checkConstraints); err != nil {
		return err
	}
	if w.shadowed() && !w.hooksMayChangeRows() && !w.testsUseItsName() {
		return inOrder(ctx, w.runTests, w.publish, w.postHooks, w.keepLastGood, w.comment)
	}
	return inOrder(ctx, w.publish, w.postHooks, w.runTests, w.keepLastGood, w.comment)
}

func inOrder(ctx context.Context, actions ...func(context.Context) error) error {
	for _, do := range actions {
		if err := do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// inspect looks again for a view on PostgreSQL, where a change to its parent's columns may have removed it.
func (w *writer) inspect(ctx context.Context) error {
	w.existing = w.kinds[keyOf(w.node.Relation)]
	if !w.postgres || w.existing != view {
		return nil
	}
	found, err := warehouse.Ints(ctx, w.tx, "select count(to_regclass($1))", w.live)
	if err == nil && found[0] == 0 {
		w.existing = missing
	}
	return err
}

func (w *writer) kind() relationKind {
	if w.node.Kind == model.Model && w.node.Config.Materialized == "view" {
		return view
	}
	return table
}

func (w *writer) write(ctx context.Context) (err error) {
	if w.node.Kind == model.Seed {
		return w.writeSeed(ctx)
	}
	if w.compiled, err = w.Renderer.Compile(ctx, w.node, w.context); err != nil {
		return err
	}
	if w.node.Config.Contract {
		query, err := w.underContract(ctx)
		if err != nil {
			return err
		}
		w.compiled.SQL = query
	}
	switch {
	case w.node.Kind == model.Snapshot:
		return w.writeSnapshot(ctx)
	case w.context.Incremental:
		return w.writeIncrement(ctx)
	}
	if err := w.replace(ctx, w.compiled.SQL); err != nil || !w.keyed() {
		return err
	}
	return w.checkKeys(ctx, nameOf(w.target))
}

// replace makes a query the node's new version.
func (w *writer) replace(ctx context.Context, query string) error {
	create := "create "
	switch {
	case w.existing == missing:
	case w.postgres:
		w.target = shadowOf(w.node.Relation)
		if w.kind() == table {
			create = "create unlogged "
		}
	case w.existing == w.kind():
		create = "create or replace "
	default:
		if err := execAll(ctx, w.tx, "drop "+string(w.existing)+" "+w.live); err != nil {
			return err
		}
	}
	return w.createAs(ctx, create+string(w.kind()), nameOf(w.target), query)
}

// createAs runs a query whose lines are those of the node's compiled SQL.
func (w *writer) createAs(ctx context.Context, create, name, query string) error {
	statement := create + " " + name + " as " + subquery(query)
	if w.postgres && strings.HasSuffix(create, "table") {
		// The tests and the models that follow would otherwise be planned blind.
		statement += "; analyze " + name
	}
	_, err := w.tx.Exec(ctx, statement)
	return locate(err, w.node, w.compiled, statement)
}

func (w *writer) columnsOf(ctx context.Context, relation string) (columns, error) {
	return readColumns(ctx, w.tx, w.postgres, relation)
}

func (w *writer) postHooks(ctx context.Context) error {
	return runHooks(ctx, w.Renderer, w.node, w.node.Config.PostHooks, w.context)
}

func (w *writer) runTests(ctx context.Context) error {
	copied, err := w.rowsToTest(ctx)
	if err != nil {
		return err
	}
	session := w.session(w.tx)
	var failed []string
	for _, test := range w.tests {
		rows := w.target
		if readsOnlyRows(test) {
			rows = copied
		}
		session.Redirect = func(n *model.Node) (model.Relation, bool) { return rows, n == w.node }
		o := w.test(ctx, w.step, test, session)
		o.SQL = strings.ReplaceAll(o.SQL, nameOf(rows), w.live)
		w.tested = append(w.tested, o)
		if o.Failed() {
			failed = append(failed, test.Name)
		}
		if o.Status == model.Error {
			break
		}
	}
	if len(failed) == 0 {
		return nil
	}
	consequence := "keeps its last good version"
	if w.existing == missing {
		consequence = "is not published"
	}
	return fmt.Errorf("%s %s, because it did not pass %s", w.node.Name, consequence, strings.Join(failed, ", "))
}

func (w *writer) comment(ctx context.Context) error {
	var statements []string
	if w.node.Description != "" {
		statements = append(statements, "comment on "+string(w.kind())+" "+w.live+" is "+schema.Literal(w.node.Description))
	}
	if slices.ContainsFunc(w.node.Columns, func(c model.Column) bool { return c.Description != "" }) {
		actual, err := w.columnsOf(ctx, w.live)
		if err != nil {
			return err
		}
		for _, described := range w.node.Columns {
			if c, found := actual.find(described.Name); found && described.Description != "" {
				statements = append(statements, "comment on column "+w.live+"."+quote(c.name)+" is "+schema.Literal(described.Description))
			}
		}
	}
	return execAll(ctx, w.tx, statements...)
}

package build

import (
	"context"
	"regexp"
	"slices"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// On PostgreSQL, replacing or altering a relation locks its readers out until the commit. So the new
// version is made and tested under another name. DuckDB's readers see the old version throughout.

var (
	// A hook that adds an index or a constraint expects a new table each time.
	shapingHook = regexp.MustCompile(`(?i)index|constraint|(primary|foreign|unique)_key|\b(alter\s+table|create\s+(trigger|policy))\b`)
	// harmlessHook is one statement that leaves rows and columns alone.
	harmlessHook = regexp.MustCompile(`(?i)^\s*(grant|revoke|analyze|comment|create\s+(unique\s+)?index|alter\s+table\s[^;]*\sadd\s+(constraint|primary|unique|foreign))\b[^;]*[;\s]*$`)
)

func shadowOf(r model.Relation) model.Relation {
	return model.Relation{Schema: r.Schema, Name: "_millrace_next_" + r.Name}
}

func rename(kind relationKind, from, to model.Relation) string {
	return "alter " + string(kind) + " " + nameOf(from) + " rename to " + schema.Quote(to.Name)
}

func (w *writer) shadowed() bool { return w.target != w.node.Relation }

// hooksMayChangeRows reports whether the tests must wait for the post-hooks, which act on the live relation.
func (w *writer) hooksMayChangeRows() bool {
	return w.kind() == table && slices.ContainsFunc(w.node.Config.PostHooks, func(h config.Text) bool { return !harmlessHook.MatchString(h.Value) })
}

// testsUseItsName reports whether a test may qualify a column with the relation's name, which a shadow does not have.
func (w *writer) testsUseItsName() bool {
	qualifier := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(w.node.Relation.Name) + `"?\.|\.(identifier|name)\b`)
	return slices.ContainsFunc(w.tests, func(test *model.Node) bool { return qualifier.MatchString(test.Text) })
}

// publish moves a shadow's content to the live relation, which stays the same object unless it loses or retypes a column.
func (w *writer) publish(ctx context.Context) error {
	if !w.shadowed() {
		return nil
	}
	shadow := nameOf(w.target)
	w.target = w.node.Relation
	old, err := w.columnsOf(ctx, w.live)
	if err != nil {
		return err
	}
	next, err := w.columnsOf(ctx, shadow)
	if err != nil {
		return err
	}
	switch {
	case w.existing != w.kind() || len(next) < len(old) || !slices.Equal(old, next[:len(old)]):
		return w.swap(ctx, shadow)
	case w.kind() == view:
		return w.redefine(ctx, shadow)
	case slices.ContainsFunc(w.node.Config.PostHooks, func(h config.Text) bool { return shapingHook.MatchString(h.Value) }):
		return w.swap(ctx, shadow)
	}
	// TRUNCATE would lock readers out, and show an empty table to those with an older snapshot.
	return execAll(ctx, w.tx, append(next[len(old):].addTo(w.live),
		"delete from "+w.live, "insert into "+w.live+" select * from "+shadow, "drop table "+shadow, "analyze "+w.live)...)
}

// redefine leaves an unchanged view alone, and so does not wait for its readers.
func (w *writer) redefine(ctx context.Context, shadow string) error {
	same, err := warehouse.Ints(ctx, w.tx, "select (pg_get_viewdef($1::text::regclass) = pg_get_viewdef($2::text::regclass))::int", w.live, shadow)
	if err == nil && same[0] == 0 {
		err = w.createAs(ctx, "create or replace view", w.live, w.compiled.SQL)
	}
	if err != nil {
		return err
	}
	return execAll(ctx, w.tx, "drop view "+shadow)
}

func (w *writer) swap(ctx context.Context, shadow string) error {
	if w.kind() == table {
		if err := execAll(ctx, w.tx, "alter table "+shadow+" set logged"); err != nil {
			return err
		}
	}
	restore, err := detach(ctx, w.tx, []model.Relation{w.node.Relation}, true, w.Log)
	if err != nil {
		return err
	}
	grants, err := warehouse.Strings(ctx, w.tx, "select "+grantsSQL+" from pg_class c where oid = $1::text::regclass", w.live)
	if err != nil {
		return err
	}
	err = execAll(ctx, w.tx, "drop "+string(w.existing)+" "+w.live, rename(w.kind(), shadowOf(w.target), w.target), grants[0][0])
	if err != nil {
		return err
	}
	return restore(ctx)
}

package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var snapshotColumns = columns{{name: "dbt_scd_id"}, {name: "dbt_updated_at"}, {name: "dbt_valid_from"}, {name: "dbt_valid_to"}, {name: "dbt_is_deleted"}}

// snapshot writes the statements of one run of a snapshot.
type snapshot struct {
	*writer
	now string
	// current is true of a row's latest version.
	current string
}

func (w *writer) writeSnapshot(ctx context.Context) error {
	s := snapshot{writer: w, now: time.Now().UTC().Format("timestamp '2006-01-02 15:04:05.000000'"), current: "dbt_valid_to is null"}
	if open := setting(w.node, "dbt_valid_to_current"); open != "" {
		s.current = "(dbt_valid_to is null or dbt_valid_to = " + open + ")"
	}
	if w.existing != table {
		if err := w.replace(ctx, s.versions()); err != nil {
			return err
		}
		return w.checkKeys(ctx, nameOf(w.target))
	}
	next, old, err := w.stage(ctx, s.versions())
	if err != nil {
		return err
	}
	if !old.has("dbt_scd_id") {
		return errors.New("its table exists and is not a snapshot: drop or rename that table")
	}
	if err := w.checkKeys(ctx, incoming); err != nil {
		return err
	}
	longer, _ := next.retyping(old)
	stored, err := w.alter(ctx, old, next.without(old), nil, longer)
	if err != nil {
		return err
	}
	m, target := w.matcher(next, stored), nameOf(w.target)
	return execAll(ctx, w.tx, slices.Concat([]string{s.closeChanged(m, next, old)}, s.closeDeleted(m, next), []string{
		"insert into " + target + " (" + next.list() + ") select " + next.list() + " from " + incoming + " where not " + m.storedHas(target, s.current),
		"drop table " + incoming,
	})...)
}

func (s snapshot) marksDeletions() bool { return s.node.Config.HardDeletes == "new_record" }

// versions is the node's query, with the columns that each row would have as a new version.
func (s snapshot) versions() string {
	at := cmp.Or(s.node.Config.UpdatedAt, s.now)
	query := fmt.Sprintf("select *, %s as dbt_scd_id, %[2]s as dbt_updated_at, %[2]s as dbt_valid_from, coalesce(nullif(%[2]s, %[2]s), %[3]s) as dbt_valid_to",
		versionID(append(slices.Clone(s.node.Config.UniqueKey), at)...), at, cmp.Or(setting(s.node, "dbt_valid_to_current"), "null"))
	if s.marksDeletions() {
		query += ", cast('False' as text) as dbt_is_deleted"
	}
	return query + " from " + subquery(s.compiled.SQL) + " _millrace_query"
}

// versionID agrees with dbt's, so that a snapshot that dbt began can be carried on.
func versionID(parts ...string) string {
	return "md5(" + strings.Join(each(parts, func(part string) string { return "coalesce(cast(" + part + " as varchar), '')" }), " || '|' || ") + ")"
}

// closeChanged ends the current versions that incoming rows replace.
func (s snapshot) closeChanged(m matcher, next, old columns) string {
	values := []string{"dbt_valid_from"}
	changes := []string{"dbt_valid_from < " + valueAlias(0)}
	if s.node.Config.Strategy == "check" {
		changes = []string{"false"}
		checked := s.node.Config.CheckColumns
		if checked == nil {
			checked = next.without(snapshotColumns).quoted()
		}
		for _, value := range checked {
			name := strings.Trim(value, `"`)
			c, isColumn := next.find(name)
			if c.sqlType == "json" {
				value = "cast(" + value + " as jsonb)" // PostgreSQL's json has no equality.
			}
			if isColumn && !old.has(name) {
				changes = append(changes, "true")
			}
			changes = append(changes, "("+value+") is distinct from "+valueAlias(len(values)))
			values = append(values, value)
		}
	}
	if s.marksDeletions() {
		changes = append(changes, "dbt_is_deleted = 'True'")
	}
	return "update " + nameOf(s.target) + " set dbt_valid_to = " + valueAlias(0) + " from " + m.keys(incoming, values...) +
		" where " + s.current + " and " + m.equal() + " and (" + strings.Join(changes, " or ") + ")"
}

// closeDeleted ends the current versions of the keys that are gone, as hard_deletes asks.
func (s snapshot) closeDeleted(m matcher, next columns) []string {
	target := nameOf(s.target)
	gone := " where " + s.current + " and not " + m.incomingHas()
	end := "update " + target + " set dbt_valid_to = " + s.now
	switch {
	case s.node.Config.HardDeletes == "invalidate":
		return []string{end + gone}
	case s.marksDeletions():
		gone += " and dbt_is_deleted is distinct from 'True'"
		own := next.without(snapshotColumns).list()
		return []string{fmt.Sprintf("insert into %s (%[2]s, %[3]s) select %[2]s, %[4]s, %[5]s, %[5]s, dbt_valid_to, 'True' from %[1]s",
			target, own, snapshotColumns.list(), versionID("dbt_scd_id", s.now), s.now) + gone, end + gone}
	}
	return nil
}

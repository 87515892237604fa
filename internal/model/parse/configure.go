package parse

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
)

var (
	materializations = []string{"view", "table", "incremental", "ephemeral"}
	knownSettings    = strings.Fields(`enabled materialized schema alias database tags meta docs group access persist_docs quoting
		pre-hook post-hook full_refresh unique_key incremental_strategy on_schema_change contract grants column_types quote_columns delimiter
		strategy updated_at check_cols hard_deletes invalidate_hard_deletes target_schema target_database freshness loaded_at_field
		severity where warn_if error_if fail_calc limit store_failures store_failures_as indexes merge_update_columns merge_exclude_columns dbt_valid_to_current`)
	// refusedSettings would change a table.
	refusedSettings = strings.Fields(`grants sql_header incremental_predicates predicates merge_clauses merge_on_using_columns
		merge_update_condition merge_insert_condition merge_update_set_expressions snapshot_meta_column_names snapshot_table_column_names`)
	// idleSettings would not change a table's rows.
	idleSettings = map[string]string{
		"indexes":         "create them in a post-hook",
		"unlogged":        "tables are always logged",
		"database":        "everything is in the one warehouse",
		"target_database": "everything is in the one warehouse",
		"loaded_at_query": "use loaded_at_field to have freshness checked",
	}
)

// configure checks the node's settings and fills in its Config.
func (l *loader) configure(d *draft) {
	c := &d.Config
	for _, tag := range textsOf(d.settings.get("tags")) {
		if !slices.Contains(c.Tags, tag) {
			c.Tags = append(c.Tags, tag)
		}
	}
	for _, one := range d.settings {
		l.review(d, one)
	}
	c.Materialized, c.FullRefresh, c.UniqueKey = d.text("materialized"), d.flag("full_refresh"), textsOf(d.settings.get("unique_key"))
	switch d.Kind {
	case model.Model:
		d.configureModel()
		d.configureContract()
	case model.Seed:
		d.configureSeed()
	case model.Snapshot:
		d.configureSnapshot()
	case model.Test:
		d.configureTest()
	case model.Source:
		d.configureSource()
	case model.Analysis:
	}
}

func (l *loader) review(d *draft, one setting) {
	switch {
	case isHook(one.key):
		hooks, err := l.hooks(one)
		d.faults.Add(one.at, err)
		if one.key == "pre-hook" {
			d.Config.PreHooks = append(d.Config.PreHooks, hooks...)
		} else {
			d.Config.PostHooks = append(d.Config.PostHooks, hooks...)
		}
	case slices.Contains(refusedSettings, one.key):
		if jinja.Truth(d.settings.get(one.key)) {
			d.refuse(one.key, "the setting "+one.key)
		}
	case idleSettings[one.key] != "":
		if jinja.Truth(one.value) {
			l.notef(one.at, "%s has no effect: %s", one.key, idleSettings[one.key])
		}
	case !slices.Contains(knownSettings, one.key):
		// Macros may read settings of their own, so only a likely slip is worth a word.
		for _, known := range knownSettings {
			if levenshtein.ComputeDistance(one.key, known) <= len(known)/5 {
				l.notef(one.at, "the setting %s has no effect: did you mean %q?", one.key, known)
			}
		}
	}
}

// hooks reads SQL, {sql, transaction}, that as JSON, or a list of them.
func (l *loader) hooks(one setting) ([]config.Text, error) {
	var hooks []config.Text
	for _, hook := range itemsOf(one.value) {
		var fields map[string]any
		if text, ok := hook.(string); ok && json.Unmarshal([]byte(text), &fields) == nil {
			hook = jinja.FromGo(fields)
		}
		if member(hook, "transaction") == false {
			l.notef(one.at, "transaction: false has no effect: a hook runs in the transaction of its model")
		}
		if sql := member(hook, "sql"); sql != nil {
			hook = sql
		}
		sql, ok := hook.(string)
		if !ok {
			return nil, one.at.Errorf("%s takes SQL in quotes, or a list of it", one.key)
		}
		hooks = append(hooks, config.Text{Value: sql, At: one.at})
	}
	return hooks, nil
}

func (d *draft) configureModel() {
	c := &d.Config
	d.choice("materialized", materializations...)
	if c.Materialized != "incremental" {
		return
	}
	c.OnSchemaChange = cmp.Or(d.choice("on_schema_change", "ignore", "fail", "append_new_columns", "sync_all_columns"), "ignore")
	if c.Strategy = d.choice("incremental_strategy", "append", "delete+insert", "merge", "default"); c.Strategy == "" || c.Strategy == "default" {
		c.Strategy = "append"
		if len(c.UniqueKey) > 0 {
			c.Strategy = "delete+insert"
		}
	}
}

func (d *draft) configureSeed() {
	types, ok := d.settings.get("column_types").(*jinja.Dict)
	if !ok && d.settings.get("column_types") != nil {
		d.faults.Addf(d.settings.at("column_types"), "column_types takes a map of columns and their SQL types")
	}
	d.Config.ColumnTypes = map[string]string{}
	for _, column := range types.Keys() {
		d.Config.ColumnTypes[jinja.String(column)] = jinja.String(member(types, column))
	}
}

func (d *draft) configureSnapshot() {
	c := &d.Config
	c.Strategy, c.UpdatedAt = d.choice("strategy", "timestamp", "check"), d.text("updated_at")
	c.HardDeletes = cmp.Or(d.choice("hard_deletes", "ignore", "invalidate", "new_record"), "ignore")
	if old := d.flag("invalidate_hard_deletes"); old != nil && *old {
		if d.text("hard_deletes") != "" {
			d.faults.Addf(d.settings.at("hard_deletes"), "hard_deletes replaces invalidate_hard_deletes: keep one")
		}
		c.HardDeletes = "invalidate"
	}
	columns := d.settings.get("check_cols")
	if columns != "all" {
		c.CheckColumns = textsOf(columns)
	}
	for _, key := range []string{"unique_key", "strategy", map[string]string{"timestamp": "updated_at", "check": "check_cols"}[c.Strategy]} {
		if key != "" && !jinja.Truth(d.settings.get(key)) {
			d.faults.Addf(d.At, "the snapshot %s needs %s in its config", d.Name, key)
		}
	}
}

func (d *draft) configureTest() {
	c := &d.Config
	if c.Severity = strings.ToLower(d.text("severity")); c.Severity != "error" && c.Severity != "warn" {
		d.faults.Addf(d.settings.at("severity"), "severity is error or warn, not %q", d.text("severity"))
	}
	c.Where, c.WarnIf, c.ErrorIf, c.FailCalc = d.text("where"), d.text("warn_if"), d.text("error_if"), d.text("fail_calc")
	if limit := d.text("limit"); limit != "" {
		var err error
		if c.Limit, err = strconv.ParseInt(limit, 10, 64); err != nil || c.Limit < 1 {
			d.faults.Addf(d.settings.at("limit"), "limit takes a number of rows above zero, not %q", limit)
		}
	}
	if store := d.flag("store_failures"); store != nil {
		c.StoreFailures = *store
	}
	if as := d.choice("store_failures_as", "table", "ephemeral"); as != "" {
		c.StoreFailures = as == "table"
	}
}

func (d *draft) refuse(key, what string) {
	d.faults.Add(d.At, unsupported(cmp.Or(d.settings.at(key), d.At), "%s", what))
}

func (d *draft) text(key string) string {
	switch value := d.settings.get(key).(type) {
	case nil, jinja.Undefined:
	case *jinja.List, *jinja.Dict:
		d.faults.Addf(d.settings.at(key), "%s takes a single value: in YAML, put Jinja in quotes", key)
	default:
		return jinja.String(value)
	}
	return ""
}

func (d *draft) choice(key string, allowed ...string) string {
	text := d.text(key)
	if text != "" && !slices.Contains(allowed, text) {
		d.faults.Addf(d.settings.at(key), "%s: %s is not supported: %s", key, text, config.Hint(text, allowed))
	}
	return text
}

// flag is nil if the setting is absent.
func (d *draft) flag(key string) *bool {
	value := d.settings.get(key)
	if value == nil && key != "enabled" {
		return nil
	}
	set, ok := truth(value)
	if !ok {
		d.faults.Addf(d.settings.at(key), "%s is true or false, not %s", key, jinja.Repr(value))
		return nil
	}
	return &set
}

// truth also reads the text that env_var() and a rendered {% if %} give.
func truth(value any) (set, ok bool) {
	if text, isText := value.(string); isText {
		value = typed(strings.TrimSpace(text))
	}
	set, ok = value.(bool)
	return set, ok
}

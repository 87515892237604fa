package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// shape is an input of unusual proportions, with the project and the DuckDB script that each load it into the schema shapes.
type shape struct {
	name, format string
	rows         int
	write        func(w io.Writer, rows int) error
	// tables and mappings are the `tables` of the dataset and of the source.
	tables, mappings string
	// script has FILE for the input's path.
	script, digest string
}

func wide() benchmark {
	types := []string{"id: text"}
	for i := range wideColumns {
		types = append(types, fmt.Sprintf("c%d: '%s'", i, wideTypes[i%len(wideTypes)]))
	}
	columns := "{" + strings.Join(types, ", ") + "}"
	return shape{
		name: "wide", format: "csv", rows: 50_000, write: writeWide,
		tables: "{t: {key: [id], columns: " + columns + "}}", mappings: "{t: {}}",
		script: "create table shapes.t as from read_csv(FILE, header = true, auto_detect = false, columns = " + columns + ")",
		digest: duckDB("").digest("shapes.t", `concat_ws('|', id, *columns('^c\d'))`),
	}.benchmark("50,000 CSV rows of 300 columns into DuckDB, against its read_csv")
}

func longText() benchmark {
	return shape{
		name: "long-text", format: "csv", rows: 10_000, write: writeLongText,
		tables: "{t: {key: [id], columns: {id: text, body: text}}}", mappings: "{t: {}}",
		script: "create table shapes.t as from read_csv(FILE, header = true, auto_detect = false, columns = {id: 'text', body: 'text'}, " +
			"max_line_size = 6000000, parallel = false)", // Its parallel reader loses its place in these cells.
		digest: duckDB("").digest("shapes.t", "id, body"),
	}.benchmark("10,000 CSV cells of 10 KB to 5 MB into DuckDB, against its read_csv")
}

func nested() benchmark {
	return shape{
		name: "nested", format: "json", rows: 100_000, write: writeNested,
		tables: `
  filings: {key: [id], columns: {id: text, deep: text}}
  parties: {parent: filings, columns: {name: text}}
  payments: {parent: parties, columns: {amount: integer}}`,
		mappings: "{filings: {columns: {deep: " + strings.Repeat("n.", nestedDepth) + "v}}, parties: {each: parties}, payments: {each: payments}}",
		script: `create temp table incoming as from read_json(FILE, format = 'newline_delimited',
  columns = {id: 'text', n: 'json', parties: 'struct(name text, payments struct(amount bigint)[])[]'});
create table shapes.filings as select id, n ->> '$.` + strings.Repeat("n.", nestedDepth-1) + `v' as deep from incoming;
create temp view parties as select id, generate_subscripts(parties, 1) - 1 as _index, unnest(parties, max_depth := 2) from incoming;
create table shapes.parties as select id, _index, name from parties;
create table shapes.payments as
  select id, _index as _parent_index, generate_subscripts(payments, 1) - 1 as _index, unnest(payments, max_depth := 2) from parties`,
		digest: fmt.Sprintf("select concat_ws(', ', (%s), (%s), (%s))", duckDB("").digest("shapes.filings", "id, deep"),
			duckDB("").digest("shapes.parties", "_index::bigint, name"),
			duckDB("").digest("shapes.payments", "_parent_index::bigint, _index::bigint, amount")),
	}.benchmark("100,000 JSON records 50 deep, one with 200,000 children, into three DuckDB tables, against read_json and unnest")
}

func expressions() benchmark {
	return shape{
		name: "expressions", format: "csv", rows: 1_000_000,
		write:  func(w io.Writer, rows int) error { return writeRegistry(w, rows, false) },
		tables: "{t: {key: [id], columns: " + registryTypes + "}}",
		mappings: `
  t:
    columns:
      id: {clean: [upper], expr: "'US-' + value"}
      name: {clean: [squish, upper], expr: "replace(value, ',', '')"}
      status: {clean: [lower], expr: "value == 'active' ? 'open' : value"}
      formed: {expr: "value >= '2000-01-01' ? value : nil"}
      street: {clean: [squish], expr: "value + ', ' + city"}
      city: {clean: [squish], expr: upper(value)}
      state: {clean: [upper], expr: "value in ['CA', 'NY', 'TX'] ? value : 'other'"}
      zip: {clean: [digits], expr: "value[0:3]"}
      agent: {clean: [squish], expr: "split(value, ' ')[0]"}
      capital: {expr: "round(value * 1.25, 2)"}
      employees: {expr: "value > 100 ? value * 2 + 1 : value"}
      purpose: {clean: [lower], expr: "value ?? 'none'"}`,
		script: `create temp macro squish(t) as regexp_replace(trim(t), '\s+', ' ', 'g');
create table shapes.t as select 'US-' || upper(id) as id, replace(upper(squish(name)), ',', '') as name,
  if(lower(status) = 'active', 'open', lower(status)) as status, if(formed >= '2000-01-01', formed, null) as formed,
  squish(street) || ', ' || upper(squish(city)) as street, upper(squish(city)) as city,
  if(upper(state) in ('CA', 'NY', 'TX'), upper(state), 'other') as state, left(regexp_replace(zip, '\D', '', 'g'), 3) as zip,
  split_part(squish(agent), ' ', 1) as agent, round(capital * 1.25, 2)::decimal(18,2) as capital,
  if(employees > 100, employees * 2 + 1, employees) as employees, coalesce(lower(purpose), 'none') as purpose
from read_csv(FILE, header = true, auto_detect = false, columns = ` + registryTypes + ")",
		digest: duckDB("").digest("shapes.t", registryValues),
	}.benchmark("1M CSV rows with cleaners and an expression on every column into DuckDB, against the same in its SQL")
}

func (s shape) benchmark(about string) benchmark {
	loading := func(load func(ctx context.Context, t *trial, db database, path string) (cost, error)) side {
		return func(ctx context.Context, t *trial) (result, error) {
			rows := t.scaled(s.rows)
			path, err := t.input(fmt.Sprintf("%s-%d.%s", s.name, rows, s.format), func(w io.Writer) error { return s.write(w, rows) })
			if err != nil {
				return result{}, err
			}
			return inDuckDB(ctx, t, s.digest, func(db database) (cost, error) { return load(ctx, t, db, path) })
		}
	}
	return benchmark{name: s.name, about: about, baseline: loading(s.byDuckDB), millrace: loading(s.byMillrace), maxMemory: 1000 * megabyte}
}

func (s shape) byDuckDB(ctx context.Context, _ *trial, db database, path string) (cost, error) {
	_, c, err := db.execute(ctx, "create schema shapes; "+strings.ReplaceAll(s.script, "FILE", quote(path)))
	return c, err
}

func (s shape) byMillrace(ctx context.Context, t *trial, db database, path string) (cost, error) {
	if err := os.MkdirAll(filepath.Join(t.dir, "datasets", "shapes"), 0o750); err != nil {
		return cost{}, err
	}
	for name, text := range map[string]string{
		"millrace.yaml":                "name: shapes",
		"datasets/shapes/dataset.yaml": "tables: " + s.tables,
		"datasets/shapes/export.yaml":  fmt.Sprintf("mode: snapshot\nfetch: {files: {path: in/*}}\nformat: {%s: {}}\ntables: %s", s.format, s.mappings),
	} {
		if err := os.WriteFile(filepath.Join(t.dir, name), []byte(text+"\n"), 0o600); err != nil {
			return cost{}, err
		}
	}
	if err := t.deliver(path, "rows."+s.format); err != nil {
		return cost{}, err
	}
	return t.runMillrace(ctx, db)
}

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	workbookRows = 100_000
	smallRows    = 100
	// The rows that make a document of 2 GB.
	largeJSONRows = 7_700_000
	largeXMLRows  = 5_900_000

	registryTypes = `{id: 'text', name: 'text', status: 'text', formed: 'date', street: 'text', city: 'text', state: 'text',
  zip: 'text', agent: 'text', capital: 'decimal(18,2)', employees: 'integer', purpose: 'text'}`
	// Millrace reads empty text as NULL, and the baselines are spared that work.
	registryValues = "id, name, status, formed, street, city, state, zip, agent, capital, employees::bigint, nullif(purpose, '')"
	rowsAndStaff   = "select count(*) || ' ' || sum(employees) from registry.companies"

	readWorkbook = `import sys, openpyxl
rows = openpyxl.load_workbook(sys.argv[1], read_only=True, data_only=True).active.iter_rows(min_row=2, values_only=True)
staff = [row[10] for row in rows]
print(len(staff), sum(staff))`
)

// spelling is the registry in one format.
type spelling struct {
	extension string
	rows      int
	write     func(w io.Writer, rows int) error
	// format and mapping go in the source's file.
	format, mapping string
}

func (s spelling) file(h *harness) (string, error) {
	rows := h.scaled(s.rows)
	return h.input(fmt.Sprintf("registry-%d.%s", rows, s.extension), func(w io.Writer) error { return s.write(w, rows) })
}

func jsonLines() benchmark {
	s := spelling{"jsonl", registryRows, writeJSONLines, "json", "{}"}
	return benchmark{
		name:      "json-lines",
		about:     "2M JSON lines into DuckDB, against its read_json",
		baseline:  s.byDuckDB("select * from read_json(%s, format = 'newline_delimited', columns = " + registryTypes + ")"),
		millrace:  s.byMillrace(registryDigest()),
		maxRatio:  1.5,
		maxMemory: registryMemory,
	}
}

func fixedWidth() benchmark {
	var positions, cuts []string
	start := 1
	for i, column := range strings.Split(registryColumns, ", ") {
		positions = append(positions, fmt.Sprintf(`%s: "%d-%d"`, column, start, start+fixedWidths[i]-1))
		cuts = append(cuts, fmt.Sprintf("trim(substr(line, %d, %d))", start, fixedWidths[i]))
		start += fixedWidths[i]
	}
	s := spelling{"txt", registryRows, writeFixedWidth, "fixed", "{columns: {" + strings.Join(positions, ", ") + "}}"}
	return benchmark{
		name:  "fixed-width",
		about: "2M fixed-width lines into DuckDB, against its read_csv and substr",
		baseline: s.byDuckDB("select " + strings.Join(cuts, ", ") +
			" from read_csv(%s, columns = {line: 'text'}, header = false, delim = '|', quote = '', escape = '', auto_detect = false)"),
		millrace:  s.byMillrace(registryDigest()),
		maxRatio:  1.5,
		maxMemory: registryMemory,
	}
}

func workbook() benchmark {
	s := spelling{"xlsx", workbookRows, writeWorkbook, "sheet", "{}"}
	return benchmark{
		name:  "xlsx",
		about: "100,000 xlsx rows into DuckDB, against openpyxl only reading them",
		needs: []need{needPython("openpyxl")},
		baseline: func(ctx context.Context, t *trial) (result, error) {
			path, err := s.file(t.harness)
			if err != nil {
				return result{}, err
			}
			return byPython(ctx, "openpyxl", readWorkbook, path)
		},
		millrace: s.byMillrace(rowsAndStaff),
		maxRatio: 0.2,
	}
}

func smallLoad() benchmark {
	return benchmark{
		name:  "load-small",
		about: "millrace load on 100 rows, against Python importing pandas",
		needs: []need{needPython("pandas")},
		baseline: func(ctx context.Context, _ *trial) (result, error) {
			return byPython(ctx, "pandas", fmt.Sprintf("import pandas; print(%d)", smallRows))
		},
		millrace: func(ctx context.Context, t *trial) (result, error) {
			path, err := t.input("registry-small.csv", func(w io.Writer) error { return writeRegistry(w, smallRows, false) })
			if err != nil {
				return result{}, err
			}
			return inDuckDB(ctx, t, "select count(*) from registry.companies", func(db database) (cost, error) {
				return t.timeMillrace(ctx, db, "load", path, "--table", "registry.companies")
			})
		},
		maxRatio: 1,
	}
}

func largeJSON() benchmark {
	return largeDocument(spelling{"json", largeJSONRows, writeJSONDocument, "json", "{each: export.companies}"})
}

func largeXML() benchmark {
	return largeDocument(spelling{"xml", largeXMLRows, writeXMLDocument, "xml", "{each: company}"})
}

// largeDocument has the same rows as CSV for its baseline, since DuckDB can stream neither format.
func largeDocument(s spelling) benchmark {
	return benchmark{
		name:          "memory-" + s.format,
		about:         fmt.Sprintf("peak memory for one %s document of 2 GB (runs only when named or with -all)", strings.ToUpper(s.format)),
		baseline:      loadingRegistry(newDuckDB, s.rows, bySQL(1, duckDBCopy)),
		millrace:      s.byMillrace(registryDigest()),
		maxMemory:     1000 * megabyte,
		onlyWhenNamed: true,
	}
}

func registryDigest() string { return duckDB("").digest("registry.companies", registryValues) }

// inDuckDB measures a load into a new database, and then asks it for the digest.
func inDuckDB(ctx context.Context, t *trial, digest string, load func(database) (cost, error)) (r result, err error) {
	db, err := newDuckDB(ctx, t)
	if err != nil {
		return r, err
	}
	if r.cost, err = load(db); err != nil {
		return r, err
	}
	r.digest, _, err = db.execute(ctx, digest)
	return r, err
}

// byDuckDB inserts the rows of a query, which takes the file's path.
func (s spelling) byDuckDB(query string) side {
	return func(ctx context.Context, t *trial) (result, error) {
		path, err := s.file(t.harness)
		if err != nil {
			return result{}, err
		}
		return inDuckDB(ctx, t, registryDigest(), func(db database) (cost, error) {
			_, c, err := db.execute(ctx, createCompanies+"insert into registry.companies "+fmt.Sprintf(query, quote(path)))
			return c, err
		})
	}
}

func (s spelling) byMillrace(digest string) side {
	return func(ctx context.Context, t *trial) (result, error) {
		path, err := s.file(t.harness)
		if err != nil {
			return result{}, err
		}
		if err := t.writeProject("registry"); err != nil {
			return result{}, err
		}
		source := fmt.Sprintf("mode: snapshot\nfetch: {files: {path: in/*}}\nformat: {%s: {}}\ntables: {companies: %s}\n", s.format, s.mapping)
		if err := os.WriteFile(filepath.Join(t.dir, "datasets", "registry", "export.yaml"), []byte(source), 0o600); err != nil {
			return result{}, err
		}
		if err := t.deliver(path, "companies."+s.extension); err != nil {
			return result{}, err
		}
		return inDuckDB(ctx, t, digest, func(db database) (cost, error) { return t.runMillrace(ctx, db) })
	}
}

// byPython times a script, whose output is its digest.
func byPython(ctx context.Context, module, script string, args ...string) (result, error) {
	python, err := findPython(ctx, module)
	if err != nil {
		return result{}, err
	}
	digest, c, err := execute(exec.CommandContext(ctx, python, append([]string{"-c", script}, args...)...))
	return result{c, digest}, err
}

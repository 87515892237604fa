package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/charset"
	"github.com/millrace/millrace/internal/model"
)

func (w *writer) writeSeed(ctx context.Context) error {
	content, err := w.Project.Files.ReadFile(filepath.Join(w.Project.Dir, w.node.At.File))
	if err != nil {
		return err
	}
	rows, err := readSeed(w.node, content, w.postgres, w.Log)
	if err != nil {
		return err
	}
	return rows.send(ctx, w.tx, func(query string) error { return w.replace(ctx, query) })
}

func readSeed(seed *model.Node, content []byte, onPostgres bool, log func(string)) (*textRows, error) {
	decoded, err := charset.NewReader(bytes.NewReader(content), "", "")
	if err == nil {
		content, err = io.ReadAll(decoded)
	}
	if err != nil || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("the seed is not UTF-8 text: save it in that encoding")
	}
	// A seed was not cut short on its way here, so its last row is judged like the others.
	layout, err := findLayout(append(content, '\n'), setting(seed, "delimiter"))
	if err != nil {
		return nil, err
	}
	if layout.title != "" {
		log(fmt.Sprintf("%s: %.60q is taken for a title, and row %d for the header", seed.At.File, layout.title, layout.Header[0]))
	}
	rows := &textRows{}
	if rows.columns, err = seedColumns(seed, layout.header); err != nil {
		return nil, err
	}
	if err := guessTypes(layout, seed.At.File, rows.columns); err != nil {
		return nil, err
	}
	texts := each(rows.columns, func(c column) []string { return seedTextType.FindStringSubmatch(c.sqlType) })
	values := make([][]byte, len(rows.columns))
	return rows, layout.eachRow(seed.At.File, func(cells []format.Value) error {
		clear(values)
		for i, cell := range cells[:min(len(cells), len(values))] {
			// dbt hands DuckDB the file, so there a text such as the surname Null is kept.
			if len(cell.Text) == 0 || meansNull(cell.Text) && (onPostgres || texts[i] == nil) {
				continue
			}
			if values[i] = cell.Text; onPostgres && texts[i] != nil && texts[i][1] != "" {
				if most, _ := strconv.Atoi(texts[i][1]); utf8.RuneCount(bytes.TrimRight(cell.Text, " ")) > most {
					return fmt.Errorf("%.60q is too long for %s: widen %s in column_types", cell.Text, rows.columns[i].sqlType, rows.columns[i].name)
				}
			}
		}
		rows.add(values)
		return nil
	})
}

// seedTextType captures the length, at which PostgreSQL's cast would cut a value.
var seedTextType = regexp.MustCompile(`(?i)^\s*(?:text|string|(?:var|bp)?char|character(?:\s+varying)?)\s*(?:\(\s*(\d+)\s*\))?\s*$`)

func meansNull(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) == 0 || bytes.EqualFold(text, []byte("null"))
}

// guessTypes fills in the types that column_types leaves open.
func guessTypes(layout *seedLayout, file string, cs columns) error {
	guesses := make([]guess, len(cs))
	err := layout.eachRow(file, func(cells []format.Value) error {
		for i, cell := range cells {
			if meansNull(cell.Text) {
				continue
			} else if i >= len(cs) {
				return fmt.Errorf("column %d has a value, but no name in the header", i+1)
			}
			guesses[i].see(string(bytes.TrimSpace(cell.Text)))
		}
		return nil
	})
	for i := range cs {
		cs[i].sqlType = cmp.Or(cs[i].sqlType, guesses[i].sqlType())
	}
	return err
}

// seedColumns leaves a type empty unless column_types gives it.
func seedColumns(seed *model.Node, header []string) (columns, error) {
	var declared, cs columns
	for name, sqlType := range seed.Config.ColumnTypes {
		declared = append(declared, column{name, sqlType})
	}
	for _, name := range header[:width(header)] {
		name = strings.TrimSpace(name)
		if name == "" || cs.has(name) {
			return nil, config.Pos{File: seed.At.File}.Errorf("column %d of the header, %q, needs a name of its own", len(cs)+1, name)
		}
		if setting(seed, "quote_columns") == "False" {
			name = strings.ToLower(name)
		}
		c, _ := declared.find(name)
		cs = append(cs, column{name, c.sqlType})
	}
	return cs, nil
}

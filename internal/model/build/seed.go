package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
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
	rows, err := readSeed(w.node, content, w.Log)
	if err != nil {
		return err
	}
	return rows.send(ctx, w.tx, func(query string) error { return w.replace(ctx, query) })
}

func readSeed(seed *model.Node, content []byte, log func(string)) (*textRows, error) {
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
	guesses, values := make([]guess, len(rows.columns)), make([][]byte, len(rows.columns))
	err = layout.eachRow(seed.At.File, func(cells []format.Value) error {
		clear(values)
		for i, cell := range cells {
			value := string(bytes.TrimSpace(cell.Text))
			if value == "" || strings.EqualFold(value, "null") {
				continue
			} else if i >= len(values) {
				return fmt.Errorf("column %d has a value, but no name in the header", i+1)
			}
			values[i] = cell.Text
			guesses[i].see(value)
		}
		rows.add(values)
		return nil
	})
	for i := range rows.columns {
		if rows.columns[i].sqlType == "" {
			rows.columns[i].sqlType = guesses[i].sqlType()
		}
	}
	return rows, err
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

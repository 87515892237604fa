package build

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/csv"
	tables "github.com/millrace/millrace/internal/format/table"
)

// seedLayout is how a seed's file is read.
type seedLayout struct {
	csv.Options
	content []byte
	// start holds the first rows, and title the first text above the header.
	start  [][]string
	title  string
	header []string
}

// findLayout keeps dbt's reading, with commas and the header first, wherever that makes a table.
func findLayout(content []byte, delimiter string) (*seedLayout, error) {
	l, err := readStart(content, cmp.Or(delimiter, ","))
	if err != nil || l.isTable() && (delimiter != "" || len(l.header) > 1) {
		return l, err
	}
	guessed, err := readStart(content, delimiter)
	if err != nil {
		return nil, err
	}
	if guessed.overflows() {
		guessed.passTitles()
	}
	// The values of a single column may hold any other delimiter.
	if l.isTable() && (len(guessed.header) == 1 || guessed.title != "" && (!guessed.isEven() || columnName.MatchString(guessed.title))) {
		return l, nil
	}
	return guessed, nil
}

// columnName is likelier to name a seed's only column than to be a title.
var columnName = regexp.MustCompile(`^([a-z_]\w*|[A-Z0-9_]+)$`)

// readStart takes the first row with text for the header.
func readStart(content []byte, delimiter string) (*seedLayout, error) {
	l := &seedLayout{content: content, Options: csv.Options{Delimiter: delimiter, Ragged: true}}
	err := l.Rows(l.input(), func(row []string) bool {
		l.start = append(l.start, row)
		return len(l.start) < tables.MaxHeaderRow
	})
	first := slices.IndexFunc(l.start, func(row []string) bool { return width(row) > 0 })
	if err != nil && !errors.Is(err, tables.ErrEmpty) {
		return nil, err
	} else if first < 0 {
		return nil, errors.New("the seed has no header: name its columns in the first row")
	}
	l.setHeader(first)
	return l, nil
}

func (l *seedLayout) input() format.Input { return format.Input{Body: bytes.NewReader(l.content)} }

func (l *seedLayout) setHeader(index int) {
	l.header, l.Header = l.start[index], []tables.HeaderRow{tables.HeaderRow(index + 1)}
}

func (l *seedLayout) body() [][]string {
	return slices.DeleteFunc(slices.Clone(l.start[l.Header[0]:]), func(row []string) bool { return width(row) == 0 })
}

// isTable reports whether the header names every value, and its delimiter is in every row.
func (l *seedLayout) isTable() bool {
	return !l.overflows() && !slices.ContainsFunc(l.body(), func(row []string) bool { return len(row) < min(len(l.header), 2) })
}

func (l *seedLayout) overflows() bool {
	return slices.ContainsFunc(l.body(), func(row []string) bool { return width(row) > width(l.header) })
}

func (l *seedLayout) isEven() bool {
	return !slices.ContainsFunc(l.body(), func(row []string) bool { return len(row) != len(l.header) })
}

// passTitles moves the header to where a survey of the table finds it.
func (l *seedLayout) passTitles() {
	found, err := tables.Survey(tables.Options{}, slices.Values(l.start))
	if err != nil {
		return
	}
	words := func(texts []string) []string { return strings.Fields(strings.Join(texts, " ")) }
	names := words(each(found.Root.Fields, func(f format.Field) string { return f.Name }))
	if index := slices.IndexFunc(l.start, func(row []string) bool { return slices.Equal(words(row), names) }); index >= int(l.Header[0]) {
		l.title = strings.Join(words(l.header), " ")
		l.setHeader(index)
	}
}

// eachRow visits the rows below the header, until one is at fault.
func (l *seedLayout) eachRow(file string, visit func(cells []format.Value) error) error {
	shape := &format.Shape{Selectors: make([]format.Selector, len(l.header))}
	for i := range shape.Selectors {
		position := fmt.Sprint("#", i+1)
		shape.Selectors[i] = format.Selector{Text: config.Text{Value: position}, Column: position}
	}
	// Read without a header, a row that resembles it is a row like any other.
	headless := l.Options
	headless.Header, headless.Fields = []tables.HeaderRow{tables.NoHeader}, make([]string, len(l.header))
	above := len(slices.DeleteFunc(slices.Clone(l.start[:l.Header[0]]), func(row []string) bool { return width(row) == 0 }))
	reader, err := headless.Compile([]*format.Shape{shape})
	if err != nil {
		return err
	}
	var cells []format.Value
	var fault error
	return reader.Split(l.input(), func(batch format.Batch) error {
		err := batch.Each(func(r *format.Record) {
			if above--; above >= 0 {
				return
			}
			row, err := r.Parse()
			if err == nil {
				cells = cells[:0]
				for i := range l.header {
					cells = row.Values(i, cells)
				}
				err = visit(cells)
			}
			if err != nil && fault == nil {
				// A seed has no `quote` setting.
				cause, _, _ := strings.Cut(err.Error(), ". If this file's quotes")
				fault = config.Pos{File: file, Line: int(r.Position)}.Errorf("%s", cause)
			}
		})
		return cmp.Or(fault, err)
	})
}

// width is the number of a row's cells, up to the last that has text.
func width(row []string) int {
	for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
		row = row[:len(row)-1]
	}
	return len(row)
}

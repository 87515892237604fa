// Package infer finds what a document holds: its format, its tables, and a type for each column.
//
// It reads all of the document, and chooses a type only if every value fits it and no rival does.
package infer

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/formats"
	"github.com/millrace/millrace/internal/schema"
)

// Document is what to look at.
type Document struct {
	Name string
	// Charset is what the server declared, if anything.
	Charset string
	Open    func() (io.ReadCloser, error)
	TempDir string
}

// Hints are what a person has said about a document. All are optional.
type Hints struct {
	Layout
	// Each names the element or the array that holds the records.
	Each string
	// Decimal is "." or ",".
	Decimal string
	// Dates is "mdy" or "dmy".
	Dates string
	// Nulls are texts that mean empty in every column.
	Nulls []string
	// Key names the columns that identify a record.
	Key []string
}

// Layout is a source's `format`.
type Layout struct {
	Format   string
	Settings []format.Setting
	Members  string
	// Dir is the project's folder, to which a path in Settings is relative.
	Dir string
}

// Result is how to load a document.
type Result struct {
	Layout
	DecimalComma bool
	Nulls        []string
	Root         *Table
	// Key holds names of the root's columns.
	Key []string
	// Notes tell a person what was chosen and what was passed over.
	Notes []string
}

// Table is a kind of record, or a list nested within one.
type Table struct {
	// Name is a nested list's own name, in snake case.
	Name     string
	Each     format.Each
	Rows     int64
	Columns  []*Column
	Children []*Table
}

// Column is a field, and how to read it.
type Column struct {
	Name string
	From string
	// Implicit means that Name finds the field without From.
	Implicit bool
	// Join marks a field that matches several times in a row.
	Join    bool
	Type    schema.Type
	Formats []string
	Nulls   []string
	// Unique means that every row has a value, and no two the same.
	Unique bool
	// Remark says why a column that looks like more is text, or what was assumed in giving it a type.
	Remark string

	field format.Field
	seen  evidence
	// whole and scale are the most digits that a number column's values have.
	whole, scale int
}

// Read finds how to load a document.
func Read(ctx context.Context, doc Document, hints Hints) (*Result, error) {
	found, err := survey(ctx, doc, hints)
	if err != nil {
		return nil, err
	}
	result := &Result{Layout: found.Layout, Nulls: hints.Nulls, Notes: found.notes}
	if result.Root, err = newTable(found.root); err != nil {
		return nil, err
	}
	if result.Key, err = result.Root.findKey(hints.Key); err != nil {
		return nil, err
	}
	scan := &scan{doc: doc, hints: hints, result: result, calendars: newCalendars()}
	if err := scan.run(ctx); err != nil {
		return nil, err
	}
	if hints.Format == "" && result.isErrorReply() {
		return nil, fmt.Errorf("%s: this looks like a server's error message, %q: if it is the data, add --format json", doc.Name, result.Root.Columns[0].seen.first.text)
	}
	scan.chooseTypes()
	return result, nil
}

// isErrorReply is true of one JSON object that has a complaint and nothing of a record.
func (r *Result) isErrorReply() bool {
	complaint := regexp.MustCompile(`^(error|detail$|message$)`)
	companion := regexp.MustCompile(`^(code|status|status_code|success|ok|type|title|path|timestamp|request_id|documentation_url)$`)
	complains := func(c *Column) bool { return complaint.MatchString(c.Name) }
	return r.Format == "json" && r.Root.Rows == 1 && r.Root.Each.Path == "" && len(r.Root.Children) == 0 &&
		slices.ContainsFunc(r.Root.Columns, complains) &&
		!slices.ContainsFunc(r.Root.Columns, func(c *Column) bool { return !complains(c) && !companion.MatchString(c.Name) })
}

// All returns the table and its descendants, parents first.
func (t *Table) All() []*Table {
	all := []*Table{t}
	for _, child := range t.Children {
		all = append(all, child.All()...)
	}
	return all
}

// YAML spells the layout as the value of `format`, on one line.
func (l Layout) YAML() string {
	var settings []string
	for _, setting := range l.Settings {
		settings = append(settings, setting.Key+": "+setting.Value)
	}
	if l.Members != "" {
		settings = append(settings, "members: "+Quote(l.Members))
	}
	return fmt.Sprintf("%s: {%s}", l.Format, strings.Join(settings, ", "))
}

// Options decodes the layout as a project would.
func (l Layout) Options() (formats.Options, error) {
	var options formats.Options
	if err := config.Decode("", []byte(l.YAML()), &options, config.Env{Dir: l.Dir}); err != nil {
		return options, config.Errorf("the format {%s} is wrong: %v", l.YAML(), err)
	}
	return options, nil
}

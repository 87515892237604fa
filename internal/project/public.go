package project

import (
	"slices"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/publish"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/stamp"
)

// checkPublicID lets _rid, which is an unsalted hash, be a public document's ID only if the document shows what
// it is a hash of. The explorer keeps every other _rid from the public.
func (l *loader) checkPublicID(o *publish.Options, datasets []*Dataset) {
	if o.PublicDigest() == "" || len(o.ID) > 0 && !hasName(o.ID, "_rid") {
		return
	}
	for _, dataset := range datasets {
		for _, table := range dataset.Schema.Tables {
			if table.Parent != "" || !dataset.isRead(o.Rows, table) {
				continue
			}
			if hidden := dataset.hiddenInRID(o.Rows, table); hidden != "" {
				l.problems.Addf(o.At, "this public index leaves out %q, but it could be guessed from the documents' id, _rid, which is a hash of it: "+
					"show it or, if it is private, set id to other columns", hidden)
			}
			return
		}
	}
	l.problems.Addf(o.At, "a public index of %s needs an id without _rid, which would let anyone check guesses at its record's key: "+
		"set id to the columns that tell its rows apart", o.From)
}

func (d *Dataset) isRead(rows assemble.Rows, table schema.Table) bool {
	return assemble.Key(rows.From) == stamp.Key(d.Schema.Name, table.Name)
}

// hiddenInRID names a column or a child table that a root table's _rid is made from, and that its documents lack.
func (d *Dataset) hiddenInRID(rows assemble.Rows, table schema.Table) string {
	keyless := len(table.Key) == 0 || slices.ContainsFunc(d.Sources, func(s *Source) bool {
		return slices.ContainsFunc(s.Definition.Feeds, func(f Feed) bool { return f.Mapping.Keyless(table) })
	})
	if keyless {
		return d.hiddenValue(rows, table)
	}
	for _, name := range table.Key {
		if !keeps(rows, name) {
			return name
		}
	}
	return ""
}

func (d *Dataset) hiddenValue(rows assemble.Rows, table schema.Table) string {
	for _, column := range table.Columns {
		if !keeps(rows, column.Name) {
			return column.Name
		}
	}
	for _, child := range d.Schema.Tables {
		whole := func(e config.Entry[assemble.Embed]) bool {
			return d.isRead(e.Value.Rows, child) && e.Value.Where == "" && d.hiddenValue(e.Value.Rows, child) == ""
		}
		if hasName([]string{child.Parent}, table.Name) && !slices.ContainsFunc(rows.Embed, whole) {
			return child.Name
		}
	}
	return ""
}

func keeps(rows assemble.Rows, column string) bool {
	return len(rows.Columns) == 0 || hasName(rows.Columns, column)
}

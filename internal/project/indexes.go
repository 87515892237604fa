package project

import (
	"path"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/publish"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/schema"
)

// Index is a file in indexes/.
type Index struct {
	Name    string
	Options publish.Options
	// Unset names the variables that `to` needs and the environment lacks. Only publishing minds it.
	Unset error
}

// SelectIndexes returns the named indexes, each once and in the project's order. No names select them all.
func (p *Project) SelectIndexes(names []string) ([]*Index, error) {
	var known []string
	var selected []*Index
	for _, index := range p.Indexes {
		known = append(known, index.Name)
		if len(names) == 0 || slices.Contains(names, index.Name) {
			selected = append(selected, index)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, config.Errorf("there is no index %q: %s", name, config.Hint(name, known))
		}
	}
	return selected, nil
}

func (l *loader) indexes(datasets []*Dataset) []*Index {
	var indexes []*Index
	fileAt := map[string]string{}
	for _, file := range l.yamlFiles("indexes") {
		index := &Index{Name: file.Key}
		env := l.env
		env.Unset = &config.Problems{}
		if !l.decode(l.parse(file.Value), &index.Options, env) {
			continue
		}
		index.Unset = env.Unset.Err()
		if to := index.Options.To; to != nil && index.Unset == nil {
			if other := fileAt[to.Address()]; other != "" {
				l.problems.Addf(index.Options.At, "%s has the same `to`, and each would replace the other: change one", path.Base(other))
			}
			fileAt[to.Address()] = file.Value
		}
		l.checkIndex(&index.Options, datasets)
		l.checkPublicID(&index.Options, datasets)
		indexes = append(indexes, index)
	}
	return indexes
}

// checkIndex finds the mistakes that the datasets' files show. Other tables' columns are known only once they are made.
func (l *loader) checkIndex(o *publish.Options, datasets []*Dataset) {
	columns := l.checkRows(&o.Rows, datasets)
	l.checkNames(o.At, o.From, o.ID, columns)
	flattens := slices.ContainsFunc(o.Embed, func(e config.Entry[assemble.Embed]) bool { return e.Value.As == "flat" })
	if columns == nil || flattens || o.Graph != nil {
		return
	}
	fields := slices.Concat(columns, o.Embed.Keys())
	for _, name := range slices.Concat(o.Search, o.Facets, []string{o.Title, o.Date, o.Amount}) {
		if name != "" && !strings.Contains(name, ".") {
			l.checkNames(o.At, o.From, []string{name}, fields)
		}
	}
}

// checkRows returns the declared columns of the table, or nil if it is no dataset's.
func (l *loader) checkRows(rows *assemble.Rows, datasets []*Dataset) (columns []string) {
	from := assemble.Table(rows.From)
	for _, dataset := range datasets {
		if schema.Identifier(dataset.Schema.Name) != schema.Identifier(from.Schema) {
			continue
		}
		var tables []string
		for _, table := range dataset.Schema.Tables {
			tables = append(tables, table.Name, table.Name+"_history")
			if schema.Identifier(table.Name) == schema.Identifier(from.Name) {
				for _, column := range table.Columns {
					columns = append(columns, column.Name)
				}
			}
		}
		if len(tables) > 0 && !hasName(tables, from.Name) {
			l.problems.Addf(rows.At, "the dataset %s has no table %q: %s", from.Schema, from.Name, config.Hint(from.Name, tables))
		}
	}
	l.checkNames(rows.At, rows.From, rows.Columns, columns)
	for _, embed := range rows.Embed {
		inner := l.checkRows(&embed.Value.Rows, datasets)
		for _, pair := range embed.Value.Join {
			l.checkNames(pair.At, embed.Value.From, []string{pair.Key}, inner)
			l.checkNames(pair.At, rows.From, []string{pair.Value}, columns)
		}
	}
	return columns
}

// checkNames passes Millrace's own columns, which start with an underscore.
func (l *loader) checkNames(at config.Pos, table string, names, known []string) {
	for _, name := range names {
		if known != nil && !strings.HasPrefix(name, "_") && !hasName(known, name) {
			l.problems.Addf(at, "%s has no column %q: %s", table, name, config.Hint(name, known))
		}
	}
}

func hasName(known []string, name string) bool {
	return slices.ContainsFunc(known, func(each string) bool { return schema.Identifier(each) == schema.Identifier(name) })
}

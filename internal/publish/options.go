// Package publish keeps a search index equal to the tables that it is made from, sending only what has changed.
package publish

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/publish/elastic"
	"github.com/millrace/millrace/internal/publish/graph"
	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/schema"
)

// Options are a file in indexes/.
type Options struct {
	assemble.Rows
	ID     []string         `json:"id,omitempty" doc:"The columns that tell documents apart. By default, _rid."`
	Graph  *graph.Options   `json:"graph,omitempty" doc:"Treats the table as a store of documents with typed relationships."`
	Search []string         `json:"search,omitempty" doc:"The fields whose words are found, the most important first. By default, all text."`
	Facets []string         `json:"facets,omitempty" doc:"The fields to count and filter by."`
	To     *elastic.Options `json:"to,omitempty" deferred:"true" doc:"An index in Elasticsearch or OpenSearch. Without it, the embedded index."`

	Title  string `json:"title,omitempty" doc:"The field that names a document in the explorer."`
	Date   string `json:"date,omitempty" doc:"The field with its date or year, for totals by year."`
	Amount string `json:"amount,omitempty" doc:"The field to add up."`
	Public bool   `json:"public,omitempty" doc:"Lets anyone who can reach the explorer search this index."`
}

// Validate checks what can be known without the warehouse.
func (o *Options) Validate() error {
	if o.Graph != nil && (len(o.Embed) > 0 || len(o.ID) != 1) {
		return o.At.Errorf("an index with graph needs one column as its id, the one that relationships refer to, and cannot have embed")
	}
	if o.PublicDigest() != "" && slices.ContainsFunc(slices.Concat(o.Search, o.Facets, []string{o.Title}), target.IsRID) {
		return o.At.Errorf("the public is not shown _rid: leave it out of search, facets and title")
	}
	return o.Rows.Validate()
}

// Tables names, as schema.table, all that the index is made from.
func (o *Options) Tables(links []Link) []string {
	tables := o.Rows.Tables(links)
	if o.Graph != nil {
		tables = append(o.Graph.Tables(), o.From)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

// PublicDigest changes with whatever decides the documents of a public index, and is "" for any other.
func (o *Options) PublicDigest() string {
	if !o.Public || o.To != nil {
		return ""
	}
	encoded, _ := json.Marshal([]any{o.Rows, o.ID, o.Graph}) // Options always encode.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// layout checks the fields that the options name against those that documents have.
func (o *Options) layout(fields []target.Field) (target.Layout, error) {
	var problems config.Problems
	find := func(option, name string) (found []target.Field) {
		var paths []string
		for _, field := range fields {
			switch path := field.Path; {
			case strings.EqualFold(name, path):
				return []target.Field{field}
			case field.Type.Kind == schema.JSON && strings.HasPrefix(name, path+"."):
				return []target.Field{{Path: name, Type: field.Type}}
			case option == "search" && strings.HasPrefix(path, name+".") && isProse(field):
				found = append(found, field)
			}
			paths = append(paths, field.Path)
		}
		if found == nil && o.Graph != nil && o.Graph.JSON != "" {
			return []target.Field{{Path: name, Type: schema.Type{Kind: schema.JSON}}}
		} else if found == nil {
			problems.Addf(o.At, "%s names %q, which the documents lack: %s", option, name, config.Hint(name, paths))
		}
		return found
	}
	paths := func(option string, names []string) (list []string) {
		for _, name := range names {
			for _, field := range find(option, name) {
				list = appendNew(list, field.Path)
			}
		}
		return list
	}
	layout := target.Layout{Fields: fields, Search: paths("search", o.Search), Facets: paths("facets", o.Facets), Public: o.PublicDigest()}
	layout.Rest = len(o.Search) == 0 &&
		(o.Graph != nil || slices.ContainsFunc(fields, func(field target.Field) bool { return field.Type.Kind == schema.JSON }))
	for _, field := range fields {
		if len(o.Search) == 0 && isProse(field) {
			layout.Search = append(layout.Search, field.Path)
		}
		if strings.Contains(field.Path, target.EntitiesKey+".") {
			layout.Facets = appendNew(layout.Facets, field.Path)
		}
	}
	for _, shown := range []struct {
		option, name, needs string
		fits                func(schema.Type) bool
	}{
		{"title", o.Title, "", func(schema.Type) bool { return true }},
		{"date", o.Date, "a date, a time or a year", func(t schema.Type) bool { return t.IsTime() || t.Kind == schema.Integer }},
		{"amount", o.Amount, "a number", schema.Type.IsNumber},
	} {
		if shown.name == "" {
			continue
		}
		for _, field := range find(shown.option, shown.name) {
			if field.Type.Kind != schema.JSON && !shown.fits(field.Type) {
				problems.Addf(o.At, "%s must be %s, but %s is %s", shown.option, shown.needs, field.Path, field.Type)
			}
			if shown.option != "title" && !layout.Has(field.Path) {
				layout.Totalled = append(layout.Totalled, field.Path)
			}
		}
	}
	return layout, problems.Err()
}

// isProse tells the user's text from Millrace's own.
func isProse(field target.Field) bool {
	own := strings.Contains(field.Path, target.EntitiesKey+".") || strings.HasSuffix("."+field.Path, "._source") || target.IsRID(field.Path)
	return field.Type.Kind == schema.Text && !own
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

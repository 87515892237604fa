package explore

import (
	"net/url"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/publish/embedded"
	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/schema"
)

// Index is an open index. Its reader belongs to the Explorer, which closes it.
type Index struct {
	Name   string
	Layout target.Layout
	// Title, Date and Amount are fields, or "".
	Title, Date, Amount string
	Roles               []Role

	reader *embedded.Reader
	public bool
}

// Role is a field that names an entity, such as a filing's client.
type Role struct {
	Entity string `json:"entity"`
	// Field has the name as it was spelled, and IDField the entity's ID.
	Field   string `json:"field"`
	IDField string `json:"-"`

	// amount is the index's, unless the two are in the rows of one list: a document's total is then not the entity's own.
	amount string
}

func newIndex(declared *project.Index, reader *embedded.Reader, layout target.Layout, public bool) *Index {
	x := &Index{Name: declared.Name, Layout: layout, reader: reader, public: public}
	if public {
		x.Layout.Fields = slices.DeleteFunc(slices.Clone(layout.Fields), func(f target.Field) bool { return target.IsRID(f.Path) })
	}
	x.Title, x.Date, x.Amount = x.spelled(declared.Options.Title), x.measured(declared.Options.Date), x.measured(declared.Options.Amount)
	if x.Title == "" && len(layout.Search) > 0 {
		x.Title = layout.Search[0]
	}
	for _, field := range layout.Fields {
		if entity, names, ok := field.Link(); ok {
			role := Role{Entity: entity, Field: names, IDField: field.Path}
			if !shareList(declared.Options.Rows, names, x.Amount) {
				role.amount = x.Amount
			}
			x.Roles = append(x.Roles, role)
		}
	}
	return x
}

func shareList(rows assemble.Rows, a, b string) bool {
	for _, embed := range rows.Embed {
		prefix := embed.Key + "."
		if embed.Value.As == "flat" {
			prefix = embed.Key + "_"
		}
		if strings.HasPrefix(a, prefix) && strings.HasPrefix(b, prefix) &&
			(embed.Value.As == "list" || shareList(embed.Value.Rows, a[len(prefix):], b[len(prefix):])) {
			return true
		}
	}
	return false
}

// spelled gives a field's name as documents have it: options may differ in case.
func (x *Index) spelled(name string) string {
	for _, field := range x.Layout.Fields {
		if strings.EqualFold(field.Path, name) {
			return field.Path
		}
	}
	return name
}

// measured is "" for a field that an edit has named and the index does not have yet.
func (x *Index) measured(name string) string {
	if name = x.spelled(name); !x.Layout.Has(name) {
		return ""
	}
	return name
}

// Type is JSON for a field that no column describes.
func (x *Index) Type(field string) schema.Type { return x.Layout.Type(field) }

// Role finds the role that a field has the names or the IDs of.
func (x *Index) Role(field string) (Role, bool) {
	for _, role := range x.Roles {
		if role.Field == field || role.IDField == field {
			return role, true
		}
	}
	return Role{}, false
}

// About passes the documents that name an entity in any role. It is false if no field of the index can.
func (x *Index) About(entity, id string) (embedded.Filter, bool) {
	var fields []string
	for _, role := range x.Roles {
		if role.Entity == entity {
			fields = append(fields, role.IDField)
		}
	}
	if fields == nil {
		return embedded.Filter{}, false
	}
	return embedded.Filter{Field: fields[0], Or: fields[1:], Values: []string{id}}, true
}

// TitleOf names a document for people, by its ID if it has no title.
func (x *Index) TitleOf(id string, document []byte) string {
	if titles := embedded.NewFields(x.Title).Values(document)[0]; len(titles) > 0 && titles[0] != "" {
		return titles[0]
	}
	return id
}

// RecordPath is the address of a record's page, or with below of a page under it.
func RecordPath(index, id string, below ...string) string {
	segment, query := url.PathEscape(id), ""
	// Browsers and routers take these for steps in the path, however they are escaped.
	if id == "." || id == ".." || id == "/" {
		segment, query = "-", "?id="+url.QueryEscape(id)
	}
	return strings.Join(append([]string{"/records", url.PathEscape(index), segment}, below...), "/") + query
}

// EntityPath is the address of an entity's page.
func EntityPath(entity, id string) string {
	return "/entities/" + url.PathEscape(entity) + "/" + url.PathEscape(id)
}

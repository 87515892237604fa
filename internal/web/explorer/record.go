package explorer

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/explore"
	"github.com/millrace/millrace/internal/publish/embedded"
	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/web/page"
)

const (
	childrenShown = 1000
	// What lies deeper is shown as JSON.
	deepest = 5
)

var recordPage = parse("record")

// heading is what a record's pages share.
type heading struct {
	Index, ID, Title string
	Tabs             []link

	index    *explore.Index
	document json.RawMessage
	rid      string
}

// object is a document, or an object within one.
type object struct {
	Fields   []field
	Children []child
}

type field struct {
	Label, Value string
	// URL is the page of the entity that the value names.
	URL string
}

// child is an embedded object, or a list of them.
type child struct {
	Label string
	Rows  []object
	More  int
	// Table means a list whose rows have the same fields and no children.
	Table bool
}

// openRecord marks as current the tab of the page below the record's own.
func (v visit) openRecord(below string) (*heading, error) {
	x, err := v.Index(v.r.PathValue("index"))
	if err != nil {
		return nil, err
	}
	h := &heading{Index: x.Name, ID: cmp.Or(v.param("id"), v.r.PathValue("id")), index: x}
	if h.document, err = x.Record(h.ID); err != nil {
		return nil, err
	}
	h.Title = page.Truncate(200, x.TitleOf(h.ID, h.document))
	if h.rid = gjson.GetBytes(h.document, "_rid").Str; h.rid != "" && v.Operator {
		h.Tabs = []link{
			{Label: "Record", URL: h.path(), Current: below == ""},
			{Label: "Versions", URL: h.path("versions"), Current: below == "versions"},
			{Label: "Original", URL: h.path("original"), Current: below == "original"},
		}
	}
	return h, nil
}

func (h *heading) path(below ...string) string { return explore.RecordPath(h.Index, h.ID, below...) }

func (v visit) record() error {
	h, err := v.openRecord("")
	if err != nil {
		return err
	}
	return recordPage.Render(v.w, v.r, page.Page{Title: h.Title, Section: page.Search, Data: struct {
		Heading *heading
		Object  object
	}{h, readObject(h.index, gjson.ParseBytes(h.document), "", 0)}})
}

// readObject takes the path that leads to the object, with its last dot.
func readObject(x *explore.Index, value gjson.Result, within string, depth int) (o object) {
	for key, member := range value.ForEach {
		path := within + key.Str
		if target.IsRID(path) || slices.ContainsFunc(x.Roles, func(role explore.Role) bool { return strings.HasPrefix(role.IDField, path+".") && isLinks(key.Str) }) {
			continue
		}
		items := member.Array()
		if depth < deepest && len(items) > 0 && !slices.ContainsFunc(items, func(item gjson.Result) bool { return !item.IsObject() }) {
			o.Children = append(o.Children, readChild(x, key.Str, items, member.IsArray(), path+".", depth+1))
			continue
		}
		f := field{Label: cmp.Or(page.Label(key.Str), key.Str), Value: member.Raw}
		switch {
		case len(items) == 0:
			f.Value = ""
		case member.Type == gjson.String:
			f.Value = member.Str
		case path == x.Amount:
			f.Value = page.Money(member.Raw)
		}
		if role, linked := x.Role(path); linked {
			if ids := embedded.NewFields(strings.TrimPrefix(role.IDField, within)).Values([]byte(value.Raw))[0]; len(ids) == 1 {
				f.URL = explore.EntityPath(role.Entity, ids[0])
			}
		}
		o.Fields = append(o.Fields, f)
	}
	return o
}

// isLinks allows for the prefix that a flat embed gives its keys.
func isLinks(key string) bool { return strings.HasSuffix(key, target.EntitiesKey) }

func readChild(x *explore.Index, name string, items []gjson.Result, list bool, within string, depth int) child {
	c := child{Label: page.Label(name), More: max(0, len(items)-childrenShown), Table: list}
	for _, item := range items[:len(items)-c.More] {
		row := readObject(x, item, within, depth)
		c.Rows = append(c.Rows, row)
		c.Table = c.Table && row.Children == nil && slices.EqualFunc(row.Fields, c.Rows[0].Fields, func(a, b field) bool { return a.Label == b.Label })
	}
	return c
}

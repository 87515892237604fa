package explore

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/export"
	"github.com/millrace/millrace/internal/publish/embedded"
	"github.com/millrace/millrace/internal/schema"
)

// Table is every match as a row, with a column for each field. A list's values share a cell.
func (x *Index) Table(ctx context.Context, q embedded.Query) export.Result {
	var table export.Result
	var paths []string
	for _, field := range x.Layout.Fields {
		column := schema.Column{Name: field.Path, Type: field.Type}
		if role, ok := x.Role(field.Path); ok && role.IDField == field.Path {
			column.Name = role.Field + "." + role.Entity + "_id"
		}
		table.Columns, paths = append(table.Columns, column), append(paths, field.Path)
	}
	fields, row := embedded.NewFields(paths...), make([][]byte, len(paths))
	table.Each = func(visit func([][]byte) error) error {
		return x.each(ctx, q, func(document []byte) error {
			for i, values := range fields.Values(document) {
				if table.Columns[i].Type.Kind == schema.JSON {
					values = appendJSON(nil, gjson.ParseBytes(document), paths[i])
				}
				cell := strings.Join(values, "; ")
				if len(values) > 1 && table.Columns[i].Type.IsNumber() {
					cell = export.Guard(cell) // It is no longer a number, and may start with a minus.
				}
				row[i] = append(row[i][:0], cell...)
			}
			return visit(row)
		})
	}
	return table
}

// appendJSON keeps the values of a JSON column whole.
func appendJSON(values []string, within gjson.Result, path string) []string {
	for key, value := range within.ForEach {
		if within.IsArray() {
			values = appendJSON(values, value, path)
		} else if rest, deeper := strings.CutPrefix(path, key.Str+"."); deeper && value.Type == gjson.JSON {
			values = appendJSON(values, value, rest)
		} else if key.Str == path && value.Type != gjson.Null {
			values = append(values, value.Raw)
		}
	}
	return values
}

package bigquery

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	api "google.golang.org/api/bigquery/v2"

	"github.com/millrace/millrace/internal/schema"
)

const (
	// keyColumn has a hash of a row's id, so that NULLs and JSON are merged like any other value.
	keyColumn = "_millrace_key"
	// removeColumn marks, in a staging table, a key whose present rows must go.
	removeColumn = "_millrace_remove"

	// longestName leaves room for a number within BigQuery's 300 characters.
	longestName = 290

	numericScale, numericWhole, bigNumericScale = 9, 29, 38
)

var (
	illegal = regexp.MustCompile(`\W+`)
	// badStart has the prefixes that BigQuery reserves, and Millrace's own.
	badStart = regexp.MustCompile(`(?i)^($|\d|_(table_|file_|partition|row_timestamp|_root__|colidentifier|change_(sequence_number|type|timestamp)|millrace))`)
)

// column is one that is sent.
type column struct {
	// Name and Type are BigQuery's.
	Name, Type string
	// staged is its type in Parquet and in the staging table.
	staged schema.Type
}

func describe(columns []schema.Column) []column {
	described := make([]column, len(columns))
	for i, name := range legalNames(columns) {
		described[i] = column{Name: name, Type: typeName(columns[i].Type), staged: columns[i].Type}
		// What BigQuery makes of these in Parquet depends on the load's options. A cast from text has one meaning.
		if kind := columns[i].Type.Kind; kind == schema.Decimal || kind == schema.Timestamp || kind == schema.JSON {
			described[i].staged = schema.Type{}
		}
	}
	return described
}

// legalNames lets a name that is legal already keep its spelling. BigQuery ignores case.
func legalNames(columns []schema.Column) []string {
	names, taken := make([]string, len(columns)), map[string]bool{}
	for _, onlyLegal := range []bool{true, false} {
		for i, c := range columns {
			base := legalName(c.Name)
			if names[i] != "" || onlyLegal && (base != c.Name || taken[strings.ToLower(base)]) {
				continue
			}
			names[i] = base
			for n := 2; taken[strings.ToLower(names[i])]; n++ {
				names[i] = fmt.Sprintf("%s_%d", base, n)
			}
			taken[strings.ToLower(names[i])] = true
		}
	}
	return names
}

func legalName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(name))
	name = illegal.ReplaceAllString(name, "_")
	// The probe's _ covers a name that a number would complete, such as _table.
	if name == "" || badStart.MatchString(name+"_") {
		name = "c" + name
	}
	return name[:min(len(name), longestName)]
}

// typeName spells a type as the API reports it.
func typeName(t schema.Type) string {
	switch t.Kind {
	case schema.Integer:
		return "INTEGER"
	case schema.Float:
		return "FLOAT"
	case schema.Boolean:
		return "BOOLEAN"
	case schema.Date:
		return "DATE"
	case schema.Timestamp:
		return "DATETIME"
	case schema.TimestampTZ:
		return "TIMESTAMP"
	case schema.JSON:
		return "JSON"
	case schema.Decimal:
		// The largest precision also stands for PostgreSQL's computed decimals, whose scale varies.
		if t.Precision < schema.MaxPrecision && t.Scale <= numericScale && t.Precision-t.Scale <= numericWhole {
			return "NUMERIC"
		}
		return "BIGNUMERIC"
	default:
		return "STRING"
	}
}

func tableFields(columns []column) []*api.TableFieldSchema {
	fields := []*api.TableFieldSchema{{Name: keyColumn, Type: "STRING"}}
	for _, c := range columns {
		fields = append(fields, &api.TableFieldSchema{Name: c.Name, Type: c.Type})
	}
	return fields
}

func stagedColumns(columns []column) []schema.Column {
	staged := []schema.Column{{Name: keyColumn}, {Name: removeColumn, Type: schema.Type{Kind: schema.Boolean}}}
	for _, c := range columns {
		staged = append(staged, schema.Column{Name: c.Name, Type: c.staged})
	}
	return staged
}

// lacking returns the fields to add to a table. It is not ok if the table has any other, which takes replacing it.
func lacking(table *api.Table, columns []column) (added []*api.TableFieldSchema, ok bool) {
	if table.Schema == nil {
		return nil, false
	}
	types := map[string]string{}
	for _, field := range table.Schema.Fields {
		types[field.Name] = field.Type
	}
	for _, field := range tableFields(columns) {
		if types[field.Name] == field.Type {
			delete(types, field.Name)
		} else {
			added = append(added, field)
		}
	}
	return added, len(types) == 0
}

// selection reads a staging table in the final types.
func selection(staging string, columns []column, more ...string) string {
	values := append([]string{keyColumn}, more...)
	for _, c := range columns {
		value := "`" + c.Name + "`"
		if c.Type == "JSON" {
			// The exact mode refuses ordinary floats that BigQuery would print otherwise. No number that passed check is rounded.
			value = fmt.Sprintf("PARSE_JSON(%s, wide_number_mode => 'round') AS %[1]s", value)
		} else if c.Type != typeName(c.staged) {
			value = fmt.Sprintf("CAST(%s AS %s) AS %[1]s", value, c.Type)
		}
		values = append(values, value)
	}
	// Without an alias, a column that is named like its table would mean the whole row.
	return "SELECT " + strings.Join(values, ", ") + " FROM " + staging + " AS _millrace_staged"
}

// merge replaces all rows of each staged key: its mark matches and deletes them, and its new rows match nothing.
// So rows may share a key, and doing it twice changes nothing. If the staging table is whole, all other rows go too.
func merge(table, staging string, columns []column, whole bool) string {
	match := "_millrace_old." + keyColumn + " = _millrace_new." + keyColumn + " AND _millrace_new." + removeColumn + " WHEN MATCHED"
	if whole {
		match = "FALSE WHEN NOT MATCHED BY SOURCE"
	}
	names := []string{keyColumn}
	for _, c := range columns {
		names = append(names, "`"+c.Name+"`")
	}
	return fmt.Sprintf(`MERGE INTO %s AS _millrace_old USING (%s) AS _millrace_new
ON %[3]s THEN DELETE
WHEN NOT MATCHED AND NOT _millrace_new.%[4]s THEN INSERT (%[5]s) VALUES (_millrace_new.%[6]s)`,
		table, selection(staging, columns, removeColumn), match, removeColumn, strings.Join(names, ", "), strings.Join(names, ", _millrace_new."))
}

package build

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/warehouse"
)

// typeSize is the length, or the precision and scale, of a type. A contract does not compare them.
var typeSize = regexp.MustCompile(`\([\d, ]+\)`)

// underContract checks the names and types that the node's query gives, and returns one that has them as they are declared.
func (w *writer) underContract(ctx context.Context) (string, error) {
	nulls := each(w.node.Columns, func(c model.Column) string {
		if strings.EqualFold(c.Type, "string") {
			c.Type = "text"
		}
		return "cast(null as " + c.Type + ") as " + quote(c.Name)
	})
	declared, err := w.columnsOfQuery(ctx, "select "+strings.Join(nulls, ", "))
	if err != nil {
		return "", err
	}
	given, err := w.columnsOfQuery(ctx, w.compiled.SQL)
	if err != nil {
		return "", err
	}
	breaches := each(given.without(declared), func(c column) string { return c.name + " is not declared" })
	var outputs []string
	for _, want := range declared {
		got, found := given.find(want.name)
		output := quote(got.name)
		switch {
		case !found:
			breaches = append(breaches, want.name+" is missing")
		case typeSize.ReplaceAllString(got.sqlType, "") != typeSize.ReplaceAllString(want.sqlType, ""):
			breaches = append(breaches, fmt.Sprintf("%s is %s, not %s", want.name, got.sqlType, want.sqlType))
		// A cast to a shorter text would cut it, and one to DuckDB's default decimal would round it unasked.
		case w.kind() == table && strings.Contains(w.node.Columns[len(outputs)].Type, ","):
			output = "cast(" + output + " as " + want.sqlType + ") as " + output
		}
		outputs = append(outputs, output)
	}
	if len(breaches) > 0 {
		return "", errors.New("the query breaks its contract: " + strings.Join(breaches, "; ") + ". Change it, or the columns in " + w.node.Properties)
	}
	return "select " + strings.Join(outputs, ", ") + " from " + subquery(w.compiled.SQL) + " _millrace_query", nil
}

func (w *writer) columnsOfQuery(ctx context.Context, query string) (columns, error) {
	const empty = "_millrace_empty"
	if err := w.createAs(ctx, "create temp table", empty, "select * from "+subquery(query)+" _millrace_query limit 0"); err != nil {
		return nil, err
	}
	cs, err := w.columnsOf(ctx, empty)
	return cs, errors.Join(err, execAll(ctx, w.tx, "drop table "+empty))
}

// checkConstraints holds a table to those of its contract. As in dbt, a view has none.
func (w *writer) checkConstraints(ctx context.Context) error {
	if !w.node.Config.Contract || w.kind() == view {
		return nil
	}
	for _, c := range w.node.Constraints {
		found, err := warehouse.Ints(ctx, w.tx, "select count(*) from ("+breaking(c, nameOf(w.target))+") _millrace_rows")
		if err == nil && found[0] > 0 {
			err = fmt.Errorf("found %d against the constraint %s (%s), so the new version of %s is not published",
				found[0], c.Type, c.Expression+strings.Join(c.Columns, ", "), w.node.Name)
		}
		if err != nil {
			return failure{c.At.Errorf("%v", err).Error()}
		}
	}
	return nil
}

// breaking is the query of the rows, or the keys, that break a constraint.
func breaking(c model.Constraint, relation string) string {
	from := "select 1 from " + relation + " where "
	hasNull := "(" + strings.Join(c.Columns, " is null or ") + " is null)"
	repeated := from + "not " + hasNull + " group by " + strings.Join(c.Columns, ", ") + " having count(*) > 1"
	switch c.Type {
	case "not_null":
		return from + hasNull
	case "unique":
		return repeated
	case "primary_key":
		return from + hasNull + " union all " + repeated
	}
	return from + "not " + subquery(c.Expression)
}

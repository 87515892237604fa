package build

import (
	"cmp"
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/render"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

const postgres = "postgres"

// relationKind is spelled as in CREATE and DROP.
type relationKind string

const (
	missing relationKind = ""
	table   relationKind = "table"
	view    relationKind = "view"
)

// readKinds lists the warehouse's relations by keyOf.
func readKinds(ctx context.Context, q warehouse.Querier) (map[string]relationKind, error) {
	relations, err := warehouse.Relations(ctx, q)
	kinds := make(map[string]relationKind, len(relations))
	for _, r := range relations {
		kind := table
		if r.View {
			kind = view
		}
		kinds[stamp.Key(r.Schema, r.Name)] = kind
	}
	return kinds, err
}

func keyOf(r model.Relation) string { return stamp.Key(r.Schema, r.Name) }

func nameOf(r model.Relation) string { return warehouse.Table{Schema: r.Schema, Name: r.Name}.SQL() }

// quote keeps a name's case, which a query or a seed's header has chosen.
func quote(name string) string { return schema.QuoteExactly(name) }

// column is as the warehouse spells it.
type column struct{ name, sqlType string }

type columns []column

func readColumns(ctx context.Context, q warehouse.Querier, onPostgres bool, relation string) (columns, error) {
	query := "describe " + relation
	if onPostgres {
		query = `select attname, format_type(atttypid, atttypmod) from pg_attribute
			where attrelid = ` + schema.Literal(relation) + `::regclass and attnum > 0 and not attisdropped order by attnum`
	}
	rows, err := warehouse.Strings(ctx, q, query)
	return each(rows, func(row []string) column { return column{row[0], row[1]} }), err
}

// find prefers the exact name to one in another case.
func (cs columns) find(name string) (column, bool) {
	i := slices.IndexFunc(cs, func(c column) bool { return c.name == name })
	if i < 0 {
		i = slices.IndexFunc(cs, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if i < 0 {
		return column{}, false
	}
	return cs[i], true
}

func (cs columns) has(name string) bool {
	_, found := cs.find(name)
	return found
}

func (cs columns) without(others columns) columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c column) bool { return others.has(c.name) })
}

var textType = regexp.MustCompile(`^(?:text|character varying(?:\((\d+)\))?)$`)

// textLength is the most characters that a PostgreSQL text column holds, or 0 for another type.
func (c column) textLength() int {
	match := textType.FindStringSubmatch(c.sqlType)
	if match == nil {
		return 0
	}
	length, _ := strconv.Atoi(match[1])
	return cmp.Or(length, math.MaxInt)
}

// retyping gives the columns that have another type in old. As in dbt, a text column grows when it has to, and never shrinks.
func (cs columns) retyping(old columns) (longer, others columns) {
	for _, c := range cs {
		switch was, found := old.find(c.name); {
		case !found || was.sqlType == c.sqlType:
		case was.textLength() == 0 || c.textLength() == 0:
			others = append(others, c)
		case c.textLength() > was.textLength():
			longer = append(longer, c)
		}
	}
	return longer, others
}

func (cs columns) quoted() []string { return each(cs, func(c column) string { return quote(c.name) }) }

func (cs columns) list() string { return strings.Join(cs.quoted(), ", ") }

// addTo returns the statements that add the columns to a table.
func (cs columns) addTo(relation string) []string {
	return each(cs, func(c column) string {
		return "alter table " + relation + " add column " + quote(c.name) + " " + c.sqlType
	})
}

func each[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

func execAll(ctx context.Context, tx warehouse.Tx, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, strings.Join(statements, ";\n"))
	return err
}

// setting is the text of a node's setting that model.Config has no field for, or "".
func setting(node *model.Node, name string) string {
	if value, _ := node.Config.All.Get(name); value != nil {
		return jinja.String(value)
	}
	return ""
}

// subquery puts a query in brackets without moving its lines, so that errors can be traced to them.
func subquery(sql string) string { return "(" + strings.TrimRight(sql, "; \t\r\n") + "\n)" }

// failure is an error that names its place already. Unlike a config.Error, it is no mistake of usage.
type failure struct{ message string }

func (f failure) Error() string { return f.message }

// duckdbExcerpt ends DuckDB's messages, with a line number of the statement rather than of the user's file.
var duckdbExcerpt = regexp.MustCompile(`(?s)\s*\nLINE (\d+):.*`)

// locate puts the error of a statement, whose lines are those of compiled, at the node's line.
func locate(err error, node *model.Node, compiled render.Compiled, statement string) error {
	if err == nil {
		return nil
	}
	message, line := err.Error(), 0
	var refusal *pgconn.PgError
	if errors.As(err, &refusal) && refusal.Position > 0 {
		characters := []rune(statement)
		line = 1 + strings.Count(string(characters[:min(int(refusal.Position)-1, len(characters))]), "\n")
	} else if match := duckdbExcerpt.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = strings.TrimSuffix(message, match[0])
	}
	at := node.At
	if line > 0 && len(compiled.Lines) > 0 && node.Generic == nil {
		if mapped := compiled.Lines[min(line, len(compiled.Lines))-1]; mapped > 0 {
			at.Line = mapped
		}
	}
	return failure{at.Errorf("%s", message).Error()}
}

// explain is an error's message, with a place and without secrets.
func explain(renderer *render.Renderer, node *model.Node, err error) string {
	if !errors.As(err, new(*config.Error)) && !errors.As(err, new(failure)) {
		err = locate(err, node, render.Compiled{}, "")
	}
	return renderer.Secrets.Redact(err.Error())
}

var (
	sqlComment     = regexp.MustCompile(`--.*|/\*(?s:.*?)\*/`)
	endTransaction = regexp.MustCompile(`(?i)(^|;)\s*(commit|rollback)(\s+(work|transaction))?\s*(;|$)`)
)

func runHooks(ctx context.Context, renderer *render.Renderer, node *model.Node, hooks []config.Text, session render.Session) error {
	for _, hook := range hooks {
		sql, err := renderer.Hook(ctx, node, hook, session)
		switch {
		case err != nil:
			return err
		case endTransaction.MatchString(sql):
			return hook.At.Errorf("a hook cannot commit or roll back, since nothing is published before it is tested: remove that statement")
		case strings.Trim(sqlComment.ReplaceAllString(sql, ""), "; \t\r\n") == "":
			continue
		}
		if _, err := session.DB.Exec(ctx, sql); err != nil {
			return failure{hook.At.Errorf("the hook failed: %s", renderer.Secrets.Redact(err.Error())).Error()}
		}
	}
	return nil
}

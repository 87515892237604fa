package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/render"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// sampleRows is how many failing rows are kept of a version that is rolled back, unless store_failures asks for all.
const sampleRows = 1000

// Check runs tests in the caller's transaction, and writes nothing. After a result
// of Error the transaction is unusable, and the remaining tests are skipped.
func Check(ctx context.Context, tx warehouse.Tx, renderer *render.Renderer, tests []*model.Node) ([]model.Result, error) {
	var results []model.Result
	cause := ""
	for _, test := range tests {
		o := start(test).finish(model.Skipped, cause)
		if cause == "" {
			o = evaluate(ctx, renderer, test, render.Session{DB: tx, Command: "test"})
		}
		if o.Status == model.Error {
			cause = test.Name + " failed"
		}
		results = append(results, o.Result)
	}
	return results, ctx.Err()
}

// FailingRows returns the query of a test's failing rows. If they were in a version that
// was not published, it reads those that were kept.
func FailingRows(ctx context.Context, w warehouse.Warehouse, renderer *render.Renderer, test *model.Node) (string, error) {
	if kept, err := warehouse.HasTable(ctx, w, warehouse.Table{Schema: test.Relation.Schema, Name: test.Relation.Name}); kept || err != nil {
		return "select * from " + nameOf(test.Relation), err
	}
	compiled, err := renderer.Compile(ctx, test, render.Session{DB: readOnly{w}, Command: "test"})
	return compiled.SQL, err
}

type readOnly struct{ warehouse.Querier }

func (readOnly) Exec(context.Context, string, ...any) (int64, error) {
	return 0, errors.New("a test cannot write while its rows are being shown")
}

// test runs a test within a step, and reads the failing rows that are to outlast the transaction.
func (r *run) test(ctx context.Context, st *step, test *model.Node, session render.Session) outcome {
	for _, other := range st.after {
		if other.cause != "" && r.kinds[keyOf(other.node.Relation)] == missing && reads(test, other.node) {
			return start(test).finish(model.Skipped, other.cause)
		}
	}
	o := evaluate(ctx, r.Renderer, test, session)
	limit := test.Config.Limit
	switch {
	case o.Status == model.Error || test.Relation.Name == "":
		return o
	case test.Config.StoreFailures:
	case o.Status == model.Fail && st.task != nil:
		limit = min(cmp.Or(limit, sampleRows), sampleRows)
	default:
		return o
	}
	rows, err := readRows(ctx, session.DB, limited(o.SQL, limit))
	if err != nil {
		return o.finish(model.Error, explain(r.Renderer, test, err))
	}
	if o.rows = rows; o.Status != model.Pass {
		o.Message += "; see select * from " + keyOf(test.Relation)
	}
	return o
}

func reads(node, parent *model.Node) bool {
	return slices.ContainsFunc(node.Parents, func(p *model.Node) bool {
		return p == parent || p.Config.Materialized == "ephemeral" && reads(p, parent)
	})
}

func limited(query string, limit int64) string {
	if limit == 0 {
		return query
	}
	return fmt.Sprintf("select * from %s _millrace_rows limit %d", subquery(query), limit)
}

// nullRows is the query of not_null. Planning its star once for each column would take a time quadratic in a table's width.
var nullRows = regexp.MustCompile(`^select \* (from \S+ where \S+ is null)$`)

func evaluate(ctx context.Context, renderer *render.Renderer, test *model.Node, session render.Session) outcome {
	o := start(test)
	compiled, err := renderer.Compile(ctx, test, session)
	if err != nil {
		return o.finish(model.Error, explain(renderer, test, err))
	}
	o.SQL = compiled.SQL
	c := test.Config
	calc, warnIf, errorIf := cmp.Or(c.FailCalc, "count(*)"), cmp.Or(c.WarnIf, "!= 0"), cmp.Or(c.ErrorIf, "!= 0")
	outputs := calc
	// The usual conditions are judged here, which leaves less for the warehouse to plan.
	usual := strings.ReplaceAll(warnIf+errorIf, " ", "") == "!=0!=0"
	if !usual {
		outputs = fmt.Sprintf("%[1]s, %[1]s %[2]s, %[1]s %[3]s", calc, warnIf, errorIf)
	}
	counted := compiled.SQL
	if calc == "count(*)" {
		counted = nullRows.ReplaceAllString(counted, "select 1 $1")
	}
	query := "select " + outputs + " from " + subquery(limited(counted, c.Limit)) + " _millrace_test"
	rows, err := warehouse.Strings(ctx, session.DB, query)
	if err != nil {
		return o.finish(model.Error, explain(renderer, test, locate(err, test, compiled, query)))
	}
	if len(rows) != 1 {
		return o.finish(model.Error, explain(renderer, test, fmt.Errorf("fail_calc must give one row, but %s gave %d", calc, len(rows))))
	}
	count := cmp.Or(rows[0][0], "0")
	failures, err := strconv.ParseFloat(count, 64)
	if err != nil {
		return o.finish(model.Error, explain(renderer, test, fmt.Errorf("fail_calc must give a number, but %s gave %q", calc, count)))
	}
	warns, fails := failures != 0, failures != 0
	if !usual {
		warns, fails = rows[0][1] == "true", rows[0][2] == "true"
	}
	status, message := model.Warn, "warns if "+warnIf
	switch {
	case fails && !strings.EqualFold(c.Severity, "warn"):
		status, message = model.Fail, "fails if "+errorIf
	case !warns:
		return o.finish(model.Pass, "")
	}
	o.Failures = int64(math.Ceil(failures))
	return o.finish(status, test.At.Errorf("found %s, and %s", count, message).Error())
}

func readRows(ctx context.Context, q warehouse.Querier, query string) (*textRows, error) {
	result, err := q.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	rows := &textRows{}
	for _, c := range result.Columns() {
		for rows.columns.has(c.Name) {
			c.Name += "_"
		}
		if c.Type.Kind == schema.Decimal && (c.Type.Precision == 0 || c.Type.Precision > schema.MaxPrecision) {
			c.Type = schema.Type{}
		}
		rows.columns = append(rows.columns, column{c.Name, c.Type.SQL()})
	}
	for result.Next() {
		rows.add(result.Values())
	}
	return rows, result.Close()
}

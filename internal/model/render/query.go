package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
)

// query renders the node's own SQL.
func (e *env) query() (Compiled, error) {
	defer e.releaseGraph()
	if e.node.Generic != nil {
		sql, err := e.genericTest()
		return e.unmapped(sql), err
	}
	if e.node.Template == nil {
		return Compiled{}, nil
	}
	sql, lines, err := e.node.Template.RenderMapped(e)
	return Compiled{SQL: sql, Lines: lines}, e.outcome(e.at(), err)
}

// unmapped is SQL that has no lines of its own in the node's file.
func (e *env) unmapped(sql string) Compiled {
	return Compiled{SQL: sql, Lines: slices.Repeat([]int{e.node.At.Line}, strings.Count(sql, "\n")+1)}
}

var bareCall = regexp.MustCompile(`^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$`)

func (e *env) genericTest() (string, error) {
	test := e.node.Generic
	macro, err := e.testMacro(test.Name)
	if err != nil {
		return "", err
	}
	args := &jinja.Dict{}
	if test.Attached != nil {
		subject, err := e.testSubject()
		if err != nil {
			return "", err
		}
		args.Set("model", subject)
	}
	for _, key := range test.Args.Keys() {
		value, _ := test.Args.Get(key)
		if key != "column_name" {
			if value, err = mapLeaves(value, e.testArgument); err != nil {
				return "", err
			}
		}
		args.Set(key, value)
	}
	sql, err := e.call(macro, jinja.Args{Named: args})
	return jinja.String(sql), err
}

func (e *env) testArgument(value any) (any, error) {
	text, ok := value.(string)
	if !ok {
		return value, nil
	}
	if bareCall.MatchString(text) {
		text = "{{ " + text + " }}"
	}
	return e.native(config.Text{Value: text, At: e.at()})
}

// testSubject is a generic test's `model`: the rows of its node that meet its `where`.
func (e *env) testSubject() (any, error) {
	subject := e.relationOf(e.node.Generic.Attached)
	if e.node.Config.Where == "" {
		return subject, nil
	}
	where, err := e.text(config.Text{Value: e.node.Config.Where, At: e.at()})
	subject.where = where
	return subject, err
}

// leadingWith matches a query up to its first common table expression.
var leadingWith = regexp.MustCompile(`(?is)^(?:\s|--[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*with\b(?:\s+recursive\b)?`)

// withEphemerals renders the node's query, with the ephemeral models that it needs as common table expressions.
func (e *env) withEphemerals() (Compiled, error) {
	own, err := e.query()
	if err != nil || len(e.ephemerals) == 0 {
		return own, err
	}
	var definitions []string
	if err := e.defineEphemerals(&definitions, map[*model.Node]bool{}); err != nil {
		return Compiled{}, err
	}
	head, inserted := leadingWith.FindString(own.SQL), strings.Join(definitions, ", ")
	if head == "" {
		inserted = "with " + inserted + "\n"
	} else {
		inserted = " " + inserted + ",\n"
	}
	line := min(strings.Count(head, "\n"), len(own.Lines))
	added := slices.Repeat([]int{e.placeOf(e.ephemerals[0].Name).Line}, strings.Count(inserted, "\n"))
	return Compiled{SQL: head + inserted + own.SQL[len(head):], Lines: slices.Insert(own.Lines, line, added...)}, nil
}

func (e *env) defineEphemerals(definitions *[]string, defined map[*model.Node]bool) error {
	for _, node := range e.ephemerals {
		if defined[node] {
			continue
		}
		defined[node] = true
		parent := e.executing(e.ctx, node, e.session)
		parent.session.Incremental = false
		compiled, err := parent.query()
		if err != nil {
			return err
		}
		if err := parent.defineEphemerals(definitions, defined); err != nil {
			return err
		}
		*definitions = append(*definitions, e.ephemeralRelation(node).String()+" as (\n"+compiled.SQL+"\n)")
	}
	return nil
}

func (e *env) ephemeralRelation(node *model.Node) *relation {
	return &relation{env: e, name: "__dbt__cte__" + node.Name, kind: "cte"}
}

package render

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
)

// anyDatabase stands for the warehouse's name where it is not worth a query.
const anyDatabase = "warehouse"

func (e *env) model() any {
	if e.node == nil {
		return nil
	}
	return describe(e.node)
}

// describe is a node as dbt's `model` and `graph` show it.
func describe(node *model.Node) *jinja.Dict {
	settings, _ := clone(node.Config.All).(*jinja.Dict)
	meta, ok := settings.Get("meta")
	if !ok {
		meta = dict()
	}
	columns := dict()
	for _, column := range node.Columns {
		columns.Set(column.Name, dict("name", column.Name, "description", column.Description, "data_type", orNone(column.Type), "meta", dict()))
	}
	_, path, _ := strings.Cut(node.At.File, "/")
	d := dict("unique_id", node.ID, "name", node.Name, "resource_type", string(node.Kind), "package_name", node.Package,
		"fqn", stringList(node.FQN), "path", path, "original_file_path", node.At.File, "raw_code", node.Text,
		"database", anyDatabase, "schema", node.Relation.Schema, "alias", node.Relation.Name, "identifier", node.Relation.Name,
		"relation_name", node.SQL(),
		"description", node.Description, "columns", columns, "config", settings, "meta", meta, "tags", stringList(node.Config.Tags),
		"version", nil, "depends_on", dict("nodes", listOf(node.Parents, func(parent *model.Node) any { return parent.ID }), "macros", jinja.NewList()))
	if node.Table != nil {
		d.Set("source_name", node.Table.Source)
	}
	if test := node.Generic; test != nil {
		d.Set("test_metadata", dict("name", test.Name[strings.Index(test.Name, ".")+1:], "kwargs", clone(test.Args)))
		d.Set("column_name", orNone(test.Column))
	}
	return d
}

// graph is empty while the project is being read, as in dbt.
func (e *env) graph() any {
	switch {
	case !e.execute():
		return describeAll(nil)
	case e.described == nil:
		e.described, _ = e.graphs.Get().(*jinja.Dict)
	}
	return e.described
}

// releaseGraph ends a rendering's use of `graph`.
func (e *env) releaseGraph() {
	if e.described != nil {
		e.graphs.Put(e.described)
		e.described = nil
	}
}

func describeAll(all []*model.Node) *jinja.Dict {
	nodes, sources := dict(), dict()
	for _, node := range all {
		if node.Kind == model.Source {
			sources.Set(node.ID, describe(node))
		} else {
			nodes.Set(node.ID, describe(node))
		}
	}
	return dict("nodes", nodes, "sources", sources, "exposures", dict(), "metrics", dict(), "groups", dict())
}

func (e *env) result(result model.Result) any {
	node := e.nodes()[nodeKey{id: result.ID}]
	if node == nil {
		node = &model.Node{ID: result.ID, Kind: result.Kind, Name: result.Name}
	}
	return dict("node", describe(node), "status", string(result.Status), "message", orNone(result.Message),
		"failures", result.Failures, "execution_time", result.Elapsed.Seconds(), "adapter_response", dict())
}

// schemas are those in which the command has built something.
func (e *env) schemas() *jinja.List {
	var names []string
	for _, result := range e.session.Results {
		if node := e.nodes()[nodeKey{id: result.ID}]; node != nil && result.Status == model.Success && node.Config.Materialized != "ephemeral" {
			names = append(names, node.Relation.Schema)
		}
	}
	slices.Sort(names)
	return stringList(slices.Compact(names))
}

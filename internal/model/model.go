// Package model is a dbt project as a graph. Its subpackages parse, render and build it.
package model

import (
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/frozen"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/schema"
)

// DefaultSchema is where models land. A custom schema `x` is `models_x`, as in dbt.
const DefaultSchema = "models"

// Project is the enabled nodes of a dbt project, and what rendering them needs.
type Project struct {
	// Files reads the seeds.
	Files *frozen.Files
	Dir   string
	Name  string
	// Engine is "duckdb" or "postgres".
	Engine string
	// Vars holds the project's variables, overridden by --vars.
	Vars *jinja.Dict
	// MacroFiles are the files of macros and custom generic tests.
	MacroFiles []File
	// Macros are those of MacroFiles, once the project is read.
	Macros []Macro
	// Dispatch lists, for a package, those in which adapter.dispatch looks for its macros.
	Dispatch map[string][]string
	// Docs holds the text of each docs block.
	Docs map[string]string
	// Nodes come after all that they depend on.
	Nodes                []*Node
	OnRunStart, OnRunEnd []config.Text
	Exposures            []Exposure
	// Notes name what was read and left out because it cannot change a table, each with its place. Commands show them.
	Notes []string
}

// Exposure is a use of the project's tables, such as a dashboard.
type Exposure struct {
	ID, Name, Package string
	At                config.Pos
	// Properties are as the YAML gives them.
	Properties *jinja.Dict
	Parents    []*Node
}

// Macro is a macro or a custom generic test.
type Macro struct {
	*jinja.Macro
	Package, Description string
}

// File is a project file, with its path relative to the project.
type File struct {
	Path    string
	Package string
	Text    string
}

// Kind is a node's resource type, as dbt spells it.
type Kind string

// The kinds of node.
const (
	Model    Kind = "model"
	Seed     Kind = "seed"
	Snapshot Kind = "snapshot"
	Test     Kind = "test"
	Source   Kind = "source"
	// Analysis is compiled and never run.
	Analysis Kind = "analysis"
)

// Node is a model, a seed, a snapshot, a test, an analysis or a source's table.
type Node struct {
	// ID is dbt's unique_id, such as model.shop.orders or source.shop.lobbying.filings.
	ID      string
	Kind    Kind
	Name    string
	Package string
	FQN     []string
	// At is the node's file, and the line at which Template starts or its YAML stands.
	At config.Pos
	// Text is a node's SQL as written, and Template that parsed. A seed, a source and a generic test have neither.
	Text     string
	Template *jinja.Template
	// Relation is where the node's rows are. For a test it is where failing rows are stored.
	Relation    Relation
	Config      Config
	Description string
	Columns     []Column
	Constraints []Constraint
	Parents     []*Node
	Children    []*Node

	// Properties is the YAML file that describes the node, if any.
	Properties string

	Generic *GenericTest
	Table   *SourceTable
}

// Relation names a table or a view. Names go through schema.Quote, unless their node is Foreign.
type Relation struct {
	Schema, Name string
}

// Foreign reports whether another program made the node's table, so that its name keeps its case.
func (n *Node) Foreign() bool { return n.Table != nil && !n.Table.Dataset }

// SQL is the quoted name of the node's relation.
func (n *Node) SQL() string {
	quote := schema.Quote
	if n.Foreign() {
		quote = schema.QuoteExactly
	}
	return quote(n.Relation.Schema) + "." + quote(n.Relation.Name)
}

// Column is a column as the project's YAML describes it.
type Column struct {
	Name, Type, Description string
	Tags                    []string
	Meta                    *jinja.Dict
}

// Constraint is a rule of a model's contract.
type Constraint struct {
	At config.Pos
	// Type is not_null, unique, primary_key or check. A check has an Expression, and the others Columns, in SQL.
	Type, Expression string
	Columns          []string
}

// GenericTest is a test declared in YAML.
type GenericTest struct {
	// Name may have a package, as in dbt_utils.accepted_range.
	Name string
	// Args are as written, with column_name. Their strings may hold Jinja, or a bare ref() or source().
	Args     *jinja.Dict
	Attached *Node
	Column   string
}

// Split separates the test's package, which may be empty, from its name.
func (t *GenericTest) Split() (pkg, name string) {
	dot := strings.Index(t.Name, ".")
	return t.Name[:max(dot, 0)], t.Name[dot+1:]
}

// SourceTable is what is particular to a source's table.
type SourceTable struct {
	// Source is the first argument of source(), and Node.Name the second.
	Source string
	// Description and Loader are those of the whole source.
	Description, Loader string
	// Dataset means that Millrace loads the table.
	Dataset bool
	// LoadedAtField and Filter are SQL. A zero age sets no limit.
	LoadedAtField, Filter string
	WarnAfter, ErrorAfter time.Duration
}

// Config is a node's settings, from folder, YAML and config() merged as dbt merges them, with defaults filled in.
type Config struct {
	// All has every setting, for config.get() and the manifest.
	All *jinja.Dict
	// Materialized is view, table, incremental or ephemeral for a model.
	Materialized string
	Tags         []string
	// Hooks are Jinja, rendered when they run.
	PreHooks, PostHooks []config.Text
	// FullRefresh overrides the flag, if set.
	FullRefresh *bool
	// Contract means that a model must have its declared Columns, and meet its Constraints.
	Contract bool

	UniqueKey []string
	// Strategy is an incremental model's (append, delete+insert, merge) or a snapshot's (timestamp, check).
	Strategy       string
	OnSchemaChange string
	UpdatedAt      string
	// CheckColumns is nil for all.
	CheckColumns []string
	// HardDeletes is ignore, invalidate or new_record.
	HardDeletes string

	// ColumnTypes are a seed's, in SQL.
	ColumnTypes map[string]string

	// Severity is error or warn.
	Severity                         string
	Where, WarnIf, ErrorIf, FailCalc string
	Limit                            int64
	StoreFailures                    bool
}

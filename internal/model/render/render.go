// Package render gives a project's templates dbt's context and macros.
package render

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
)

// Renderer is safe for concurrent use.
type Renderer struct {
	// Secrets, if set, is told each DBT_ENV_SECRET_ variable that is read.
	Secrets *config.Secrets
	// InvocationID identifies this renderer's command.
	InvocationID string

	project *model.Project
	started time.Time
	macros  library
	// nodes is first called once the project's nodes are known.
	nodes func() map[nodeKey]*model.Node
	// graphs lends `graph` to one rendering at a time: it is costly to make, and a template may change it.
	graphs sync.Pool
}

// New reads the project's macros.
func New(project *model.Project) (*Renderer, error) {
	macros, err := readLibrary(project.MacroFiles, project.Name)
	if err != nil {
		return nil, err
	}
	r := &Renderer{InvocationID: uuid.NewString(), project: project, started: time.Now().UTC().Truncate(time.Microsecond), macros: macros}
	r.nodes = sync.OnceValue(r.indexNodes)
	r.graphs.New = func() any { return describeAll(project.Nodes) }
	return r, nil
}

// Discover renders a node, a generic test too, with execute false.
func (r *Renderer) Discover(node *model.Node) (Discovery, error) {
	e := r.discovering(node)
	_, err := e.query()
	return *e.found, err
}

// DiscoverHook is Discover for a node's hook, or with a nil node the project's.
func (r *Renderer) DiscoverHook(node *model.Node, hook config.Text) (Discovery, error) {
	e := r.discovering(node)
	_, err := e.text(hook)
	return *e.found, err
}

// Compile renders a node's query. ref() and source() are looked up in Project.Nodes.
func (r *Renderer) Compile(ctx context.Context, node *model.Node, session Session) (Compiled, error) {
	return r.executing(ctx, node, session).withEphemerals()
}

// Hook renders a node's hook, or with a nil node the project's.
func (r *Renderer) Hook(ctx context.Context, node *model.Node, hook config.Text, session Session) (string, error) {
	e := r.executing(ctx, node, session)
	e.inHook = true
	defer e.releaseGraph()
	return e.text(hook)
}

// Text renders a string of a YAML file.
func (r *Renderer) Text(text config.Text) (string, error) {
	return r.discovering(nil).text(text)
}

// Value is Text, but a string that is one {{ expression }} keeps the type of its value.
func (r *Renderer) Value(text config.Text) (any, error) {
	return r.discovering(nil).native(text)
}

// Relation is where a node goes, by generate_schema_name and generate_alias_name. The custom names may be empty.
func (r *Renderer) Relation(node *model.Node, customSchema, customAlias string) (model.Relation, error) {
	e := r.discovering(node)
	schemaName, err := e.generateName("generate_schema_name", customSchema)
	if err != nil {
		return model.Relation{}, err
	}
	name, err := e.generateName("generate_alias_name", customAlias)
	return model.Relation{Schema: schemaName, Name: name}, err
}

func (e *env) generateName(macro, custom string) (string, error) {
	generate, _ := e.Lookup(macro)
	name, err := e.call(generate, jinja.Args{Positional: []any{orNone(custom), e.model()}})
	if err != nil {
		return "", err
	}
	trimmed := strings.TrimSpace(jinja.String(name))
	if trimmed == "" {
		return "", e.at().Errorf("%s gives %s an empty name", macro, e.node.Name)
	}
	return trimmed, nil
}

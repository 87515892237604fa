// Package build makes a project's nodes in a warehouse. Each is tested before it is published.
package build

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/render"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

// Request is what to build.
type Request struct {
	Project   *model.Project
	Renderer  *render.Renderer
	Warehouse warehouse.Warehouse
	// Nodes are in graph order. Sources, analyses and ephemeral models among them are passed over.
	Nodes       []*model.Node
	FullRefresh bool
	// OnlyStale passes over the nodes and tests that are current, and gives them no result.
	OnlyStale bool
	// Progress, if set, is told each result once it is final, one at a time.
	Progress func(model.Result)
	// Log, if set, is told what macros print, and that another build is being waited for.
	Log func(message string)
}

// run is one call of Run.
type run struct {
	Request
	postgres bool
	// kinds, stamps and last are the warehouse as the run found it.
	kinds  map[string]relationKind
	stamps stamp.Stamps
	last   map[string]storedResult
}

// Run builds and tests the nodes. One that fails is a result, not an error.
func Run(ctx context.Context, request Request) ([]model.Result, error) {
	if !slices.ContainsFunc(request.Nodes, func(n *model.Node) bool { return isStored(n) || n.Kind == model.Test }) {
		return nil, nil
	}
	if request.Log == nil {
		request.Log = func(string) {}
	}
	release, err := request.Warehouse.Lock(ctx, "models", func() { request.Log("waiting for another build to finish") })
	if err != nil {
		return nil, err
	}
	defer release()

	r := &run{Request: request, postgres: request.Warehouse.Engine() == postgres}
	if err := r.survey(ctx); err != nil {
		return nil, err
	}
	work := r.findWork()
	if len(work) == 0 {
		return nil, nil
	}
	if err := r.prepare(ctx, work); err != nil {
		return nil, err
	}
	if err := r.projectHooks(ctx, r.Project.OnRunStart, nil); err != nil {
		return nil, err
	}
	outcomes := r.schedule(ctx, arrange(r.Nodes, work))
	results := make([]model.Result, len(outcomes))
	for i, o := range outcomes {
		results[i] = o.Result
	}
	if err := ctx.Err(); err != nil {
		return results, err
	}
	return results, errors.Join(r.record(ctx, outcomes, work), r.fallBack(ctx, outcomes), r.projectHooks(ctx, r.Project.OnRunEnd, results))
}

func (r *run) survey(ctx context.Context) (err error) {
	if r.kinds, err = readKinds(ctx, r.Warehouse); err != nil {
		return err
	}
	if r.defined(stamp.Table) {
		if r.stamps, err = stamp.All(ctx, r.Warehouse); err != nil {
			return err
		}
	}
	if r.defined(resultsTable) {
		r.last, err = readResults(ctx, r.Warehouse)
	}
	return err
}

func (r *run) defined(t warehouse.Table) bool { return r.kinds[stamp.Key(t.Schema, t.Name)] != missing }

// prepare makes what transactions side by side would otherwise race to create.
func (r *run) prepare(ctx context.Context, work map[*model.Node]*task) error {
	schemas := map[string]bool{}
	for node := range work {
		if isStored(node) && r.kinds[keyOf(node.Relation)] == missing {
			schemas[createSchema(node.Relation)] = true
		}
	}
	if len(schemas) == 0 && r.defined(stamp.Table) && r.defined(resultsTable) {
		return nil
	}
	return r.transact(ctx, func(tx warehouse.Tx) error {
		for _, t := range []warehouse.Table{stamp.Table, resultsTable} {
			if r.defined(t) {
				continue
			}
			if err := tx.Define(ctx, t); err != nil {
				return err
			}
		}
		return execAll(ctx, tx, slices.Sorted(maps.Keys(schemas))...)
	})
}

func createSchema(of model.Relation) string {
	return "create schema if not exists " + schema.Quote(of.Schema)
}

func (r *run) projectHooks(ctx context.Context, hooks []config.Text, results []model.Result) error {
	if len(hooks) == 0 {
		return nil
	}
	return r.transact(ctx, func(tx warehouse.Tx) error {
		session := r.session(tx)
		session.Results = results
		return runHooks(ctx, r.Renderer, nil, hooks, session)
	})
}

func (r *run) transact(ctx context.Context, do func(warehouse.Tx) error) error {
	tx, err := r.Warehouse.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

func (r *run) session(tx warehouse.Tx) render.Session {
	command := "build"
	if r.OnlyStale {
		command = "run"
	}
	return render.Session{DB: tx, Command: command, FullRefresh: r.FullRefresh, Log: r.Log}
}

// isStored reports whether building a node makes a relation.
func isStored(n *model.Node) bool {
	return n.Kind == model.Seed || n.Kind == model.Snapshot || n.Kind == model.Model && n.Config.Materialized != "ephemeral"
}

package cli

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/millrace/millrace/internal/model"
	nodeselection "github.com/millrace/millrace/internal/model/selection"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/project"
)

// words is a flag that takes every argument up to the next flag, as dbt's do.
type words []string

func (w *words) Decode(ctx *kong.DecodeContext) error {
	for {
		token, err := ctx.Scan.PopValue("selector")
		if err != nil {
			return err
		}
		*w = append(*w, strings.Fields(token.String())...)
		if next := ctx.Scan.Peek(); next.IsEOL() || !next.IsValue() {
			return nil
		}
	}
}

// nodeFlags are the flags of a command that works on all models and tests unless some are selected.
type nodeFlags struct {
	Select       words `short:"s" placeholder:"SELECTOR" help:"What to take, as in dbt: orders+ tag:daily path:models/marts source:shop+."`
	Exclude      words `placeholder:"SELECTOR" help:"What to leave out."`
	ResourceType words `placeholder:"TYPE" help:"Only these of model, seed, snapshot, test, source and analysis."`
	JSON         bool  `name:"json" help:"Print JSON."`
}

// nodes returns the selected nodes of the given kinds, or of any.
func (f nodeFlags) nodes(a *app, models *project.Models, kinds ...model.Kind) ([]*model.Node, error) {
	if err := checkResourceTypes(f.ResourceType); err != nil {
		return nil, err
	}
	nodes, err := nodeselection.Select(models.Project, f.Select, f.Exclude)
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node *model.Node) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, node.Kind) || len(f.ResourceType) > 0 && !slices.Contains(f.ResourceType, string(node.Kind))
	})
	if len(nodes) == 0 {
		a.progress.Note("Nothing is selected.")
	}
	return nodes, nil
}

// withNodes parses the models, and hands work those that the flags select.
func (a *app) withNodes(f nodeFlags, kinds []model.Kind, work func(*pipeline.Pipeline, *project.Models, []*model.Node) error) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		models, err := pipe.Project.LoadModels()
		if err != nil {
			return err
		}
		a.showNotes(models)
		nodes, err := f.nodes(a, models, kinds...)
		if err != nil {
			return err
		}
		return work(pipe, models, nodes)
	})
}

// showNotes names what the models' files ask for and do not get.
func (a *app) showNotes(models *project.Models) {
	for _, note := range models.Notes {
		a.progress.Note("%s", note)
	}
}

type buildCommand struct {
	testCommand
	FullRefresh bool `short:"f" help:"Make incremental models again from nothing. Snapshots keep their history."`
}

// Run serves seed and snapshot too, which build their own kind of node.
func (c buildCommand) Run(a *app, line *kong.Context) error {
	return c.run(a, pipeline.BuildRequest{Command: line.Selected().Name, FullRefresh: c.FullRefresh})
}

type testCommand struct {
	nodeFlags
	Rows uint32 `default:"5" help:"How many failing rows of each test to show."`
}

func (c testCommand) Run(a *app) error { return c.run(a, pipeline.BuildRequest{Command: "test"}) }

func (c testCommand) run(a *app, request pipeline.BuildRequest) error {
	kinds := map[string][]model.Kind{"seed": {model.Seed}, "snapshot": {model.Snapshot}, "test": {model.Test}}[request.Command]
	return a.withNodes(c.nodeFlags, kinds, func(pipe *pipeline.Pipeline, models *project.Models, nodes []*model.Node) error {
		request.Nodes = nodes
		summary, err := pipe.Build(a.ctx, models, request)
		return a.summarize(pipe, summary, err, summaryStyle{json: c.JSON, failingRows: func(result model.Result) error {
			// A build's warning may be about a version that was not published, of which no rows are kept.
			if c.Rows == 0 || result.Status == model.Warn && request.Command != "test" {
				return nil
			}
			return c.printRows(a, pipe, models, nodes[slices.IndexFunc(nodes, func(node *model.Node) bool { return node.ID == result.ID })])
		}})
	})
}

func (c testCommand) printRows(a *app, pipe *pipeline.Pipeline, models *project.Models, test *model.Node) error {
	query, err := pipe.FailingRows(a.ctx, models, test, int(c.Rows))
	if err != nil {
		return err
	}
	var rows strings.Builder
	show := sqlCommand{Query: query, Format: "table"}
	if err := show.print(a.ctx, pipe.Warehouse, &rows); err != nil {
		return err
	}
	a.printIndented("    ", rows.String())
	return nil
}

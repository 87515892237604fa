package cli

import (
	"errors"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/project"
)

// selection is the arguments of a command that works on all sources unless some are named.
type selection struct {
	Sources []string `arg:"" optional:"" name:"source" help:"DATASET or DATASET.SOURCE. All, if none is named."`
	JSON    bool     `name:"json" help:"Print JSON."`
}

type runCommand struct {
	selection
	Offline bool `help:"Fetch nothing: load what the archive holds, and apply edits of the mapping."`
	DryRun  bool `help:"Show what would change, and store nothing."`
}

func (c runCommand) Run(a *app) error {
	loaded, err := a.project()
	if err != nil {
		return err
	}
	return a.run(loaded, pipeline.Request{Sources: c.Sources, Offline: c.Offline, DryRun: c.DryRun}, c.JSON)
}

func (a *app) run(p *project.Project, request pipeline.Request, asJSON bool) error {
	return a.withProject(p, func(pipe *pipeline.Pipeline) error {
		summary, err := pipe.Run(a.ctx, request)
		return a.summarize(pipe, summary, err, summaryStyle{json: asJSON, dryRun: request.DryRun})
	})
}

type rebuildCommand struct{ selection }

func (c rebuildCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		summary, err := pipe.Rebuild(a.ctx, c.Sources)
		return a.summarize(pipe, summary, err, summaryStyle{json: c.JSON})
	})
}

type approveCommand struct {
	Sources []string `arg:"" name:"source" help:"DATASET.SOURCE, or DATASET for all its holds."`
	JSON    bool     `name:"json" help:"Print JSON."`
}

func (c approveCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		summary, err := pipe.Approve(a.ctx, c.Sources)
		if err = a.summarize(pipe, summary, err, summaryStyle{json: c.JSON}); !errors.Is(err, errAttention) {
			return err
		}
		for _, result := range summary.Sources {
			if result.Held {
				return errors.New("nothing was applied: approve the whole dataset, or mend the other source")
			}
		}
		return nil
	})
}

func (a *app) withPipeline(work func(*pipeline.Pipeline) error) error {
	loaded, err := a.project()
	if err != nil {
		return err
	}
	return a.withProject(loaded, work)
}

func (a *app) withProject(p *project.Project, work func(*pipeline.Pipeline) error) error {
	pipe, err := pipeline.Open(a.ctx, p, a.progress, version())
	if err != nil {
		return err
	}
	err = work(pipe)
	if closeErr := pipe.Close(); closeErr != nil && (err == nil || errors.Is(err, errAttention)) {
		return closeErr
	}
	return err
}

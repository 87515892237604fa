package cli

import "github.com/millrace/millrace/internal/pipeline"

type rejectCommand struct {
	Sources []string `arg:"" name:"source" help:"DATASET.SOURCE, or DATASET for all its holds."`
	JSON    bool     `name:"json" help:"Print JSON."`
}

func (c rejectCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		summary, err := pipe.Reject(a.ctx, c.Sources)
		return a.summarize(pipe, summary, err, summaryStyle{json: c.JSON})
	})
}

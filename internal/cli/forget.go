package cli

import (
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/pipeline"
)

type forgetCommand struct {
	RIDs []string `arg:"" name:"rid" help:"A record's _rid."`
	Yes  bool     `help:"Erase. Without it, only show what would be done."`
}

func (c forgetCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		plan, err := pipe.PlanForget(a.ctx, c.RIDs)
		if err != nil {
			return err
		}
		a.printForgetPlan(plan)
		if !c.Yes {
			return config.Errorf("nothing has been changed; to erase for good, add --yes")
		}
		if err := pipe.Forget(a.ctx, plan); err != nil {
			return err
		}
		a.println("Forgot %s.", counted(int64(len(plan.Records)), "record"))
		return nil
	})
}

func (a *app) printForgetPlan(plan *pipeline.ForgetPlan) {
	for _, record := range plan.Records {
		a.println("%s, from %s: %s", record.RID, record.Source, counted(int64(record.Versions), "version"))
		if record.Identical > 1 {
			a.println("  It has no key, so all %d identical rows go with it.", record.Identical)
		}
	}
	a.println("To redact in the archive: %s.", counted(int64(plan.Documents), "document"))
	a.println("The tables and their history are derived again, and all models, entities and indexes are refreshed in full.")
	if plan.Unsearched > 0 {
		a.println("Not searched whole: %s with a part that is unreadable or not read. See `millrace failures --search TEXT`.",
			counted(int64(plan.Unsearched), "document"))
	}
	a.println("Out of reach: backups, a bucket's old versions, database and search servers' free space and logs, exports,")
	a.println("snapshots of models, alerts, other machines' .millrace, documents' names, and the publisher's own files.")
}

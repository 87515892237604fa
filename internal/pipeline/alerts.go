package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/alert"
	"github.com/millrace/millrace/internal/model"
)

// alertTime bounds the wait for a state database that does not answer.
const alertTime = 30 * time.Second

// Alerts opens the project's alerts.
func (p *Pipeline) Alerts(ctx context.Context) (*alert.Alerter, error) {
	db, err := p.State(ctx)
	if err != nil {
		return nil, err
	}
	return alert.New(ctx, db, p.Project.Name, p.Project.Alerts, p.Project.Secrets)
}

// alert tells the channels how a command ended. Trouble in doing so is noted, and never fails the command.
func (p *Pipeline) alert(ctx context.Context, summary *Summary, runErr error) {
	if summary == nil {
		summary = &Summary{}
	}
	p.alertOf(ctx, runErr, func(ctx context.Context, s *survey) {
		s.sources(ctx, summary.Sources)
		s.models(summary.Models)
		s.indexes(ctx, summary.Indexes)
		s.findings(ctx)
		s.bigQuery(ctx, summary.BigQuery)
		if !summary.observes {
			s.command(summary, runErr)
		}
	})
}

// alertOf tells the channels what look finds.
func (p *Pipeline) alertOf(ctx context.Context, runErr error, look func(context.Context, *survey)) {
	if len(p.Project.Alerts) == 0 || errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	// A run that has run out of time is worth telling of.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alertTime)
	defer cancel()
	alerter, err := p.Alerts(ctx)
	if err == nil {
		err = p.recordAlerts(ctx, alerter, look)
	}
	if err != nil {
		p.Progress.Note("Alerts could not be recorded: %v", err)
		if runErr != nil {
			p.alertUnrecorded(ctx, runErr)
		}
	} else if err := alerter.Deliver(ctx, false); err != nil {
		p.Progress.Note("Alerts were not delivered, and will be tried again: %v", err)
	}
}

func (p *Pipeline) recordAlerts(ctx context.Context, alerter *alert.Alerter, look func(context.Context, *survey)) error {
	open, err := alerter.Open(ctx)
	if err != nil {
		return err
	}
	s := &survey{Pipeline: p, open: open, examined: map[topic]bool{}}
	look(ctx, s)
	if len(open)+len(s.problems) == 0 {
		return nil
	}
	return alerter.Record(ctx, alert.Report{Problems: s.problems, Examined: s.hasExamined})
}

// alertUnrecorded tells of a failed run when the outbox is down too, as it is with a PostgreSQL warehouse.
func (p *Pipeline) alertUnrecorded(ctx context.Context, runErr error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alertTime)
	defer cancel()
	notice := alert.Alert{
		Kind: alert.Run, Title: "A run failed, and its state database cannot be used", Detail: runErr.Error(),
		Action: "Check the warehouse, then: millrace run. This is repeated hourly while runs fail so, and no recovery notice follows.",
	}
	if err := alert.Outage(ctx, p.statePath("outage"), p.Project.Name, p.Project.Alerts, p.Project.Secrets, notice); err != nil {
		p.Progress.Note("Alerts were not delivered: %v", err)
	}
}

// AlertFreshness tells the channels of stale sources, and of the verdicts on dbt sources' tables.
func (p *Pipeline) AlertFreshness(ctx context.Context, tables []model.Result) {
	p.alert(ctx, &Summary{Models: tables, observes: true}, nil)
}

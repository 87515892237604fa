package server

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	editsEvery     = 500 * time.Millisecond
	alertsEvery    = 15 * time.Second
	trafficEvery   = 10 * time.Second
	freshnessEvery = 5 * time.Minute
	bigQueryEvery  = time.Minute
	// choreTime keeps one silent server from stopping a chore for good.
	choreTime = 5 * time.Minute
)

// chore is work that the server repeats.
type chore func(context.Context, *pipeline.Pipeline) error

func (s *server) startTimers(ctx context.Context, running *sync.WaitGroup) {
	running.Go(func() { s.follow(ctx) })
	running.Go(func() { s.repeat(ctx, alertsEvery, "Alerts were not delivered", deliverAlerts) })
	running.Go(func() { s.repeat(ctx, freshnessEvery, "Freshness was not checked", alertFreshness) })
	running.Go(func() { s.repeat(ctx, trafficEvery, "Events were not counted", observeEvents) })
	// A large upload may outlast choreTime, and its connections notice silence themselves.
	sendWaiting := func(_ context.Context, pipe *pipeline.Pipeline) error { return pipe.SendWaiting(ctx) }
	running.Go(func() { s.repeat(ctx, bigQueryEvery, "Changes were not sent", sendWaiting) })
}

// repeat waits before the first time too, which lets a missed schedule catch up before its source is called stale.
// It logs a lasting error once.
func (s *server) repeat(ctx context.Context, interval time.Duration, failure string, work chore) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var last string
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := s.do(ctx, work); err == nil {
			last = ""
		} else if ctx.Err() == nil && err.Error() != last {
			last = err.Error()
			s.log.Note("%s: %v", failure, err)
		}
	}
}

func (s *server) do(ctx context.Context, work chore) error {
	ctx, cancel := context.WithTimeout(ctx, choreTime)
	defer cancel()
	pipe, release := s.project.Use()
	defer release()
	ctx, finish := warehouse.Guard(ctx)
	return finish(work(ctx, pipe))
}

func deliverAlerts(ctx context.Context, pipe *pipeline.Pipeline) error {
	if len(pipe.Project.Alerts) == 0 {
		return nil
	}
	alerter, err := pipe.Alerts(ctx)
	if err != nil {
		return err
	}
	return alerter.Deliver(ctx, false)
}

func alertFreshness(ctx context.Context, pipe *pipeline.Pipeline) error {
	if len(pipe.Project.Alerts) == 0 {
		return nil
	}
	models, err := pipe.Project.LoadModels()
	if err != nil {
		pipe.AlertFreshness(ctx, nil)
		return err
	}
	pipe.CheckAges(ctx, models.Nodes)
	return nil
}

func observeEvents(ctx context.Context, pipe *pipeline.Pipeline) error {
	return pipe.ObserveEvents(ctx)
}

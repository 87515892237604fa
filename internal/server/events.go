package server

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/collect"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/progress"
)

const (
	// inboxEvery is how often an inbox is looked at, whichever process fills it.
	inboxEvery = 250 * time.Millisecond
	// loadEvery is the least time between the starts of a source's loads, each of which stays in the archive as a run.
	loadEvery = time.Second
	// burstGap is the longest silence within a burst of requests.
	burstGap = 25 * time.Millisecond
	// longestBurst is how long a burst may hold a load back.
	longestBurst = 2 * time.Second
	// maxLoadPause is the longest wait before what could not be loaded is tried again.
	maxLoadPause = 30 * time.Second
)

// configureCollector returns the names of the sources that are sent events.
func (s *server) configureCollector() (names []string) {
	pipe, release := s.project.Use()
	defer release()
	var sources []collect.Source
	for _, source := range pipe.Project.EventSources() {
		inbox := pipe.Archive.Inbox(source.Dataset, source.Name)
		receiver := collect.Source{Name: source.FullName(), Keys: source.Events.Keys, NewWriter: func() collect.Writer {
			return &guardedWriter{Writer: inbox.NewWriter(), project: s.project, dataset: source.Dataset, doubts: &s.failedLoads}
		}}
		for _, origin := range source.Events.Origins {
			receiver.Origins = append(receiver.Origins, string(origin))
		}
		if source.Unset == nil {
			names = append(names, receiver.Name)
		} else {
			s.log.Note("%s takes no events: %v", source.FullName(), source.Unset)
			receiver.Keys = nil
		}
		sources = append(sources, receiver)
	}
	s.collector.Configure(sources)
	return names
}

// startEvents has the collector ready when it returns, and then follows the project's edits.
func (s *server) startEvents(ctx context.Context, running *sync.WaitGroup) {
	started := map[string]bool{}
	follow := func() <-chan struct{} {
		changed := s.project.Changed()
		for _, name := range s.configureCollector() {
			if !started[name] {
				started[name] = true
				running.Go(func() { (&eventLoader{server: s, source: name}).loop(ctx) })
			}
		}
		return changed
	}
	changed := follow()
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
				changed = follow()
			}
		}
	})
}

// eventLoader runs one source whenever something waits for it. These runs are not jobs: the inbox is their queue.
type eventLoader struct {
	*server
	source string

	// The last run began at a time, with this project and these parcels. Another is due at retry, unless that is zero.
	began   time.Time
	last    *pipeline.Pipeline
	parcels []fetch.Parcel
	retry   time.Time

	// empty is when the inbox was last seen so.
	empty time.Time
	// heldBack means that a load waits only for a burst to end.
	heldBack bool

	pause   time.Duration
	problem string
}

func (l *eventLoader) loop(ctx context.Context) {
	ticker := time.NewTicker(inboxEvery)
	defer ticker.Stop()
	for {
		pipe, release := l.project.Use()
		if err := l.look(ctx, pipe); err != nil && ctx.Err() == nil {
			if problem := pipe.Project.Secrets.Redact(err.Error()); problem != l.problem {
				l.problem = problem
				l.log.Note("%s: loading events met a problem, and will be tried again: %s", l.source, problem)
			}
		}
		release()
		if l.wait(ctx, ticker.C); ctx.Err() != nil {
			return
		}
	}
}

// wait returns at the next tick, or as soon as a load is no longer held back.
func (l *eventLoader) wait(ctx context.Context, tick <-chan time.Time) {
	defer func() { l.heldBack = false }()
	for !l.heldBack || l.inBurst() {
		var glance <-chan time.Time
		if l.heldBack {
			glance = time.After(burstGap / 4)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
			return
		case <-glance:
		}
	}
}

// look also runs at the start and after an edit, for what was archived and not loaded.
func (l *eventLoader) look(ctx context.Context, pipe *pipeline.Pipeline) error {
	for _, source := range pipe.Project.EventSources() {
		if source.FullName() != l.source {
			continue
		}
		parcels, err := pipe.Archive.Inbox(source.Dataset, source.Name).Parcels(ctx)
		if err != nil {
			return err
		}
		var backlog int64
		for _, parcel := range parcels {
			backlog += parcel.Size
		}
		l.collector.SetBacklog(l.source, backlog)
		if len(parcels) == 0 {
			l.empty = time.Now()
		}
		if !l.due(pipe, parcels) {
			return nil
		}
		// A queue that is away for a moment is no reason to stop.
		if paused, _ := l.queue.Paused(ctx); !paused[l.source] {
			return l.load(ctx, pipe, parcels)
		}
	}
	return nil
}

func (l *eventLoader) due(pipe *pipeline.Pipeline, parcels []fetch.Parcel) bool {
	switch {
	case pipe != l.last:
		return true
	case !l.retry.IsZero():
		return time.Now().After(l.retry)
	case slices.Equal(parcels, l.parcels):
		// The last run could not read these.
		return len(parcels) > 0 && time.Since(l.began) >= maxLoadPause
	}
	if len(parcels) == 0 || time.Since(l.began) <= loadEvery-inboxEvery/2 {
		return false
	}
	// A load takes the processors from the senders, and one is quicker than two.
	l.heldBack = time.Since(l.empty) < longestBurst && l.inBurst()
	return !l.heldBack
}

func (l *eventLoader) inBurst() bool {
	return slices.ContainsFunc(l.collector.Stats(), func(s collect.Stats) bool {
		return s.Source == l.source && (s.Writing || time.Since(s.LastArrival) < burstGap)
	})
}

func (l *eventLoader) load(ctx context.Context, pipe *pipeline.Pipeline, parcels []fetch.Parcel) error {
	if len(parcels) > 0 || pipe == l.last {
		l.began = time.Now()
	}
	l.last, l.parcels, l.retry = pipe, parcels, time.Time{}
	summary, err := runQuietly(ctx, *pipe, l.source)
	if err == nil {
		l.problem = ""
	}
	// A broken model or index must not slow the loads.
	if summary == nil || slices.ContainsFunc(summary.Sources, func(r *pipeline.Result) bool { return r.Error != "" }) {
		l.failedLoads.Add(1)
		l.pause = min(max(loadEvery, 2*l.pause), maxLoadPause)
		l.retry = time.Now().Add(l.pause)
	} else {
		l.pause = 0
	}
	return err
}

func runQuietly(ctx context.Context, pipe pipeline.Pipeline, source string) (summary *pipeline.Summary, err error) {
	defer func() {
		// The collector must outlive it.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a fault in Millrace: %v", fault)
		}
	}()
	pipe.Progress = progress.Silent{}
	return pipe.Run(ctx, pipeline.Request{Sources: []string{source}})
}

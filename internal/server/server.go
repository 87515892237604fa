// Package server puts together all that `millrace serve` does: schedules, timers, the API and the pages.
package server

import (
	"context"
	"errors"
	"log"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/collect"
	"github.com/millrace/millrace/internal/explore"
	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/reload"
	"github.com/millrace/millrace/internal/state"
	"github.com/millrace/millrace/internal/web"
	"github.com/millrace/millrace/internal/web/metrics"
)

// Options configure Serve.
type Options struct {
	Log progress.Reporter
	// Drain is how long requests and runs have to finish when the server stops.
	Drain time.Duration
	// Workers is as in jobs.Options.
	Workers int
	// Ready is called once requests are being answered.
	Ready func()
}

// server is what the routes and the timers share.
type server struct {
	project   *reload.Project
	queue     *jobs.Queue
	collector *collect.Collector
	explorer  *explore.Explorer
	metrics   *metrics.Metrics
	stopping  <-chan struct{}
	log       progress.Reporter

	mux         atomic.Pointer[web.Mux]
	failedLoads atomic.Int64
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.Load().ServeHTTP(w, r) }

// Serve works until ctx ends, and then drains. Runs that outlast the drain are queued for the next start.
func Serve(ctx context.Context, listener *Listener, project *reload.Project, options Options) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{project: project, explorer: &explore.Explorer{}, log: options.Log, stopping: ctx.Done()}
	s.collector = collect.New(s.log.Note)
	defer func() { err = errors.Join(err, s.close()) }()
	access := listener.access
	if access.Token == "" && !access.Fictional {
		if access.Token, err = ownToken(ctx, s.files().StateDir()); err != nil {
			return err
		}
	}

	front := web.NewServer(s)
	front.ErrorLog = log.New(noteWriter{s.log}, "", 0)
	var running sync.WaitGroup
	var frontErr error
	answer := sync.OnceFunc(func() {
		running.Go(func() {
			defer stop()
			if failure := front.Serve(listener); !errors.Is(failure, http.ErrServerClosed) {
				frontErr = failure
			}
		})
		options.Ready()
	})
	running.Go(func() { project.Watch(ctx, editsEvery) })
	if changed := project.Changed(); project.OnStandby() {
		s.log.Note("The project has a mistake. Until it is mended the server only collects events, as the last good project did:\n%v", project.Problem())
		s.configureCollector()
		s.mux.Store(s.standbyRoutes(access))
		answer()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	if ctx.Err() == nil {
		err = s.start(ctx, access, options.Workers, &running)
	}
	if ctx.Err() != nil {
		err = nil // Whatever was starting was told to stop.
	}
	if err == nil && ctx.Err() == nil {
		answer()
		if access.Token != listener.access.Token {
			s.log.Note("Sign in within the hour at %s%s, or with the token in .millrace/token", listener.URL(), web.SignInLink(access.Token))
		}
		<-ctx.Done()
	}
	stop()
	drainErr := s.drain(context.WithoutCancel(ctx), front, options.Drain)
	running.Wait()
	return errors.Join(err, frontErr, drainErr)
}

// start begins all that needs the project as it stands.
func (s *server) start(ctx context.Context, access Access, workers int, running *sync.WaitGroup) error {
	queue, err := jobs.Open(ctx, s.project, jobs.Options{Log: s.log, Workers: workers})
	if err != nil {
		return err
	}
	s.queue, s.metrics = queue, metrics.New(s.project, queue)
	pipe, release := s.project.Use()
	defer release()
	db, err := pipe.State(ctx)
	if err != nil {
		return err
	}
	sessions, err := state.OpenSessions(ctx, db)
	if err != nil {
		return err
	}
	mux := s.routes(access, sessions)
	if err := s.queue.Start(ctx); err != nil {
		return err
	}
	s.startEvents(ctx, running)
	s.startTimers(ctx, running)
	s.mux.Store(mux)
	return nil
}

func (s *server) close() error {
	s.explorer.Close()
	if s.queue == nil {
		return nil
	}
	s.metrics.Close()
	return s.queue.Close()
}

func (s *server) drain(ctx context.Context, front *http.Server, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stopping sync.WaitGroup
	var queueErr, frontErr error
	if s.queue != nil {
		stopping.Go(func() { queueErr = s.queue.Stop(ctx) })
	}
	if front.Shutdown(ctx) != nil {
		frontErr = front.Close()
	}
	stopping.Wait()
	return errors.Join(frontErr, queueErr)
}

type noteWriter struct{ to progress.Reporter }

func (w noteWriter) Write(line []byte) (int, error) {
	w.to.Note("%s", strings.TrimSpace(string(line)))
	return len(line), nil
}

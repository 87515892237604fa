package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/state"
)

func filingsOnWorkers() benchmark {
	return benchmark{
		name:     "filings-workers",
		about:    "the filings into PostgreSQL by two one-core workers, against one two-core process",
		needs:    []need{needPostgres, needTwoCores, printUnspread},
		baseline: loadingFilings(filingsOnTwoCores),
		millrace: loadingFilings(filingsOnTwoWorkers),
		maxRatio: 1.25,
	}
}

func needTwoCores(context.Context, *harness) error {
	if _, err := exec.LookPath("taskset"); err != nil || runtime.NumCPU() < 2 {
		return errors.New("it needs taskset and two cores")
	}
	return nil
}

// onCores is a command for the project in dir, with the trial's warehouse and archive.
func (t *trial) onCores(ctx context.Context, db database, cores, dir string, args ...string) *exec.Cmd {
	plain := t.millrace(ctx, db, args...)
	cmd := exec.CommandContext(ctx, "taskset", append([]string{"-c", cores}, plain.Args...)...)
	cmd.Dir, cmd.Env = dir, append(plain.Env, "MILLRACE_TOKEN="+operatorToken)
	return cmd
}

func filingsOnTwoCores(ctx context.Context, t *trial, db database, zips []string) (cost, error) {
	if err := errors.Join(t.writeFilings(zips), db.settle(ctx)); err != nil {
		return cost{}, err
	}
	_, c, err := execute(t.onCores(ctx, db, "0,1", t.dir, "run"))
	return c, err
}

// filingsOnTwoWorkers times a run that is asked of `serve`, which is one of the workers.
func filingsOnTwoWorkers(ctx context.Context, t *trial, db database, zips []string) (cost, error) {
	other := &trial{harness: t.harness, dir: filepath.Join(t.dir, "other")}
	if err := errors.Join(t.writeFilings(zips), other.writeFilings(zips)); err != nil {
		return cost{}, err
	}
	var server *exec.Cmd
	base, err := t.startServer(ctx, "/healthz", func(host, port string) *exec.Cmd {
		server = t.onCores(ctx, db, "0", t.dir, "serve", "--listen", net.JoinHostPort(host, port))
		return server
	})
	if err != nil {
		return cost{}, err
	}
	worker := t.onCores(ctx, db, "1", other.dir, "worker")
	if err := worker.Start(); err != nil {
		return cost{}, err
	}
	seconds, err := timeSharedRun(ctx, db, base, 2)
	if err := errors.Join(err, worker.Process.Signal(os.Interrupt), worker.Wait()); err != nil {
		return cost{}, err
	}
	memory := max(t.stopServer(server), peakMemory(worker.ProcessState))
	logf("filings-workers: the workers used %.2f and %.2f CPU seconds", server.ProcessState.UserTime().Seconds(), worker.ProcessState.UserTime().Seconds())
	return cost{seconds: seconds, memory: memory}, nil
}

func timeSharedRun(ctx context.Context, db database, base string, workers int) (seconds float64, _ error) {
	if err := errors.Join(awaitWorkers(ctx, db, workers), db.settle(ctx)); err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base+"/api/runs?wait=600", strings.NewReader("{}"))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+operatorToken)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && !strings.Contains(string(answer), `"state":"done"`) {
		err = fmt.Errorf("the run did not end well: %s", answer)
	}
	return time.Since(start).Seconds(), err
}

func awaitWorkers(ctx context.Context, db database, count int) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ; time.Sleep(50 * time.Millisecond) {
		if found, _, err := db.execute(ctx, "select count(*) from "+state.Schema+".workers where task_slots > 0"); err != nil || found == fmt.Sprint(count) {
			return err
		}
	}
}

// readingClock times the part of a run that workers share.
type readingClock struct {
	progress.Silent
	start, end time.Time
}

func (c *readingClock) Start(label, _ string, _ int64) progress.Task {
	if !strings.HasSuffix(label, ": reading") {
		return progress.Silent{}
	}
	c.start = time.Now()
	return c
}

func (c *readingClock) Done() { c.end = time.Now() }

// printUnspread runs the pipeline in this process, on one core, to see where the time goes.
func printUnspread(ctx context.Context, h *harness) error {
	_, err := h.try(ctx, loadingFilings(func(ctx context.Context, t *trial, db database, zips []string) (cost, error) {
		if err := errors.Join(t.writeFilings(zips), db.settle(ctx)); err != nil {
			return cost{}, err
		}
		loaded, err := project.Load(t.dir)
		if err != nil {
			return cost{}, err
		}
		loaded.Warehouse, loaded.Archive = db.address(), filepath.Join(t.dir, "archive")
		clock := &readingClock{}
		pipe, err := pipeline.Open(ctx, loaded, clock, "")
		if err != nil {
			return cost{}, err
		}
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		start := time.Now()
		if _, err = pipe.Run(ctx, pipeline.Request{}); err == nil {
			before, reading, after := clock.start.Sub(start).Seconds(), clock.end.Sub(clock.start).Seconds(), time.Since(clock.end).Seconds()
			logf("filings-workers: on one core, fetching took %.2f s, reading %.2f s, and deciding and applying %.2f s: %.0f%% cannot be spread",
				before, reading, after, 100*(before+after)/(before+reading+after))
		}
		return cost{}, errors.Join(err, pipe.Close())
	}))
	return err
}

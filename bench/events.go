package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/archive"
)

const (
	eventRequests = 2000
	eventColumns  = "id, subject, verb, object, emitted_at, service, data ->> 'amount', received_at is null"
	// longestLoad is how long acknowledged events are waited for.
	longestLoad = 2 * time.Minute
)

//go:embed events_bento.yaml
var bentoConfig []byte

func eventsLoaded() benchmark {
	return benchmark{
		name: "events", about: "200,000 events, 100 a request over 16 connections, validated and queryable, against Bento with no fsync",
		needs: []need{needBento}, baseline: eventsByBento, millrace: eventsByMillrace(true), maxRatio: 0.5,
	}
}

func eventsAcknowledged() benchmark {
	return benchmark{
		name: "events-ack", about: "the same, until the last acknowledgement",
		needs: []need{needBento}, baseline: eventsByBento, millrace: eventsByMillrace(false), maxRatio: 0.25,
	}
}

func needBento(context.Context, *harness) error {
	if _, err := exec.LookPath("bento"); err != nil {
		return errors.New("bento is not installed")
	}
	return nil
}

func eventsByBento(ctx context.Context, t *trial) (r result, err error) {
	schema, err := projects.ReadFile("projects/events/schemas/paid.json")
	if err != nil {
		return r, err
	}
	config := filepath.Join(t.dir, "bento.yaml")
	if err := os.WriteFile(config, bentoConfig, 0o600); err != nil {
		return r, err
	}
	var cmd *exec.Cmd
	base, err := t.startServer(ctx, "/v1/events", func(host, port string) *exec.Cmd {
		cmd = exec.CommandContext(ctx, "bento", "-c", config)
		cmd.Dir = t.dir
		cmd.Env = append(cmd.Environ(), "ADDRESS="+net.JoinHostPort(host, port), "DATA_SCHEMA="+strings.Join(strings.Fields(string(schema)), " "))
		return cmd
	})
	if err != nil {
		return r, err
	}
	start := time.Now()
	if err := newEventSender(base).send(ctx, t.scaled(eventRequests), 0); err != nil {
		return r, err
	}
	r.seconds = time.Since(start).Seconds()
	r.memory = t.stopServer(cmd)
	db := duckDB(filepath.Join(t.dir, "reader.duckdb"))
	r.digest, _, err = db.execute(ctx, db.digest("read_json("+quote(filepath.Join(t.dir, "events.jsonl"))+`, columns = {id: 'text', subject: 'text',
		verb: 'text', object: 'text', emitted_at: 'timestamptz', received_at: 'text', service: 'text', data: 'json'})`, eventColumns))
	return r, err
}

// stopServer ends the server that was started last, and returns its peak memory.
func (t *trial) stopServer(cmd *exec.Cmd) int64 {
	_ = t.cleanups[len(t.cleanups)-1]()
	return peakMemory(cmd.ProcessState)
}

// collector is `millrace serve` on the events project.
type collector struct {
	*eventSender
	trial *trial
	db    duckDB
	cmd   *exec.Cmd
}

func (t *trial) startCollector(ctx context.Context) (*collector, error) {
	c := &collector{trial: t, db: duckDB(filepath.Join(t.dir, "warehouse.duckdb"))}
	if err := t.writeProject("events"); err != nil {
		return nil, err
	}
	base, err := t.startServer(ctx, "/healthz", func(host, port string) *exec.Cmd {
		c.cmd = t.millrace(ctx, c.db, "serve", "--listen", net.JoinHostPort(host, port))
		c.cmd.Env = append(c.cmd.Env, "MILLRACE_TOKEN="+operatorToken, "WRITE_KEY="+writeKey)
		return c.cmd
	})
	c.eventSender = newEventSender(base)
	return c, err
}

// await returns once a user's query finds so many rows. It follows the archive's runs first,
// because a query takes the warehouse from the server.
func (c *collector) await(ctx context.Context, rows int64, where string, want int64) error {
	ctx, cancel := context.WithTimeoutCause(ctx, longestLoad, errors.New("acknowledged events did not load"))
	defer cancel()
	store, err := archive.Open(ctx, filepath.Join(c.trial.dir, "archive"))
	if err != nil {
		return err
	}
	var log archive.Log
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if log, err = store.Log(ctx, "product", log); err != nil {
			return err
		}
		var added int64
		for _, run := range log {
			added += run.Steps[0].Added
		}
		if added < rows {
			continue
		}
		answer, _, err := execute(c.trial.millrace(ctx, c.db, "sql", "--format", "csv", "select count(*) as n from product.events where "+where))
		if err != nil || answer == fmt.Sprint("n\n", want) {
			return err
		}
	}
	return context.Cause(ctx)
}

func (c *collector) awaitAll(ctx context.Context) error {
	return c.await(ctx, c.valid.Load(), "true", c.valid.Load())
}

func eventsByMillrace(untilQueryable bool) side {
	return func(ctx context.Context, t *trial) (r result, err error) {
		c, err := t.startCollector(ctx)
		if err != nil {
			return r, err
		}
		start := time.Now()
		if err := c.send(ctx, t.scaled(eventRequests), 0); err != nil {
			return r, err
		}
		r.seconds = time.Since(start).Seconds()
		if err := c.awaitAll(ctx); err != nil {
			return r, err
		}
		if untilQueryable {
			r.seconds = time.Since(start).Seconds()
		}
		r.memory = t.stopServer(c.cmd)
		r.digest, _, err = c.db.execute(ctx, c.db.digest("product.events", eventColumns))
		return r, err
	}
}

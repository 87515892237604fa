package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/server"
)

type workerCommand struct {
	Workers int           `default:"8" placeholder:"N" help:"How many jobs to run at once: 8 by default."`
	Drain   time.Duration `default:"25s" help:"How long runs have to finish when the worker stops."`
}

func (c workerCommand) Run(a *app) error {
	if c.Workers < 1 || c.Workers > mostJobs {
		return config.Errorf("--workers takes a number from 1 to %d", mostJobs)
	}
	files, err := a.reloading(false)
	if err != nil {
		return err
	}
	err = server.Work(a.ctx, files, server.Options{
		Log: a.progress, Drain: c.Drain, Workers: c.Workers,
		Ready: func() { _, _ = fmt.Fprintln(a.stdout, "Waiting for jobs") },
	})
	return errors.Join(err, files.Close())
}

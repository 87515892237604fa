package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/reload"
	"github.com/millrace/millrace/internal/server"
)

// mostJobs is far more than a process has the connections or the memory for.
const mostJobs = 1000

type serveCommand struct {
	Listen  string        `default:"${address}" placeholder:"HOST:PORT" help:"Where to listen: ${address} by default. Any address but loopback needs MILLRACE_TOKEN."`
	Host    []string      `placeholder:"NAME" help:"A name that browsers or a proxy use for the server. It needs MILLRACE_TOKEN."`
	Workers int           `default:"8" placeholder:"N" help:"How many jobs to run at once: 8 by default. 0 leaves them all to workers."`
	Drain   time.Duration `default:"25s" help:"How long runs and requests have to finish when the server stops."`
}

func (c serveCommand) Run(a *app) error {
	if c.Workers < 0 || c.Workers > mostJobs {
		return config.Errorf("--workers takes a number from 0 to %d", mostJobs)
	}
	listener, err := server.Listen(a.ctx, server.Access{Address: c.Listen, Hosts: c.Host, Token: os.Getenv(server.TokenVariable)})
	if err != nil {
		return err
	}
	return a.serve(listener, server.Options{Drain: c.Drain, Workers: cmp.Or(c.Workers, jobs.NoWorkers)}, fmt.Sprintf("Serving at %s\n", listener.URL()))
}

// serve prints welcome once the server answers, and closes the listener.
func (a *app) serve(listener *server.Listener, options server.Options, welcome string) error {
	defer listener.Close()
	files, err := a.reloading(true)
	if err != nil {
		return err
	}
	options.Log, options.Ready = a.progress, func() { _, _ = fmt.Fprint(a.stdout, welcome) }
	err = server.Serve(a.ctx, listener, files, options)
	return errors.Join(err, files.Close())
}

// reloading is app.project for a command that outlasts edits.
func (a *app) reloading(standby bool) (*reload.Project, error) {
	files, err := reload.Open(a.ctx, a.dir, reload.Options{
		Progress: a.progress, Version: version(), Vars: a.vars, Standby: standby,
		Loaded: func(loaded *project.Project) { a.secrets.Store(loaded.Secrets) },
	})
	if err == nil && files.Problem() != nil && !files.OnStandby() {
		a.progress.Note("The models have a mistake:\n%v", files.Problem())
	}
	return files, err
}

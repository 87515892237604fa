// Package command takes a program's output as a document.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/scrub"
)

// lingerLimit is how long the output may stay open after the program has ended.
const lingerLimit = 10 * time.Second

// flagName matches what names a value, in "--token X" and in "--token=X".
var flagName = regexp.MustCompile(`^--?[\w-]+=?`)

// Options describe a program.
type Options struct {
	Run     []string           `json:"run" required:"true" short:"true" doc:"The program and its arguments, run in the project's folder with no shell."`
	Env     config.Map[string] `json:"env,omitempty" doc:"Variables to add to the program's environment."`
	Timeout time.Duration      `json:"timeout,omitempty" default:"12h" doc:"How long the program may run."`

	secrets *config.Secrets
}

// Conceal gives the options the project's variables, to keep out of the program's output.
func (o *Options) Conceal(secrets *config.Secrets) { o.secrets = secrets }

// Validate checks that there is a program to run.
func (o *Options) Validate() error {
	if len(o.Run) == 0 || o.Run[0] == "" {
		return errors.New("run needs a program, as in [python3, scrape.py]")
	}
	if o.Timeout <= 0 {
		return errors.New("timeout must be longer than 0s")
	}
	for _, variable := range o.Env {
		if variable.Key == "" || strings.Contains(variable.Key, "=") {
			return variable.At.Errorf("%q cannot name a variable: write NAME: value", variable.Key)
		}
	}
	return nil
}

// Incremental reports whether the program is asked only for what is new.
func (o *Options) Incremental() bool {
	return fetch.UsesSince(o.Run...) ||
		slices.ContainsFunc(o.Env, func(variable config.Entry[string]) bool { return fetch.UsesSince(variable.Value) })
}

// Fetch runs the program once for each round.
func (o *Options) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	for _, round := range env.Rounds() {
		// The arguments are left out: they may hold secrets, and editing them must not make a second copy of the rows.
		found := fetch.Found{Location: strings.TrimSuffix("command?"+string(round.Values()), "?"), Values: round.Values()}
		if session.Resumed(found.Key()) && !o.Incremental() {
			session.Unchanged(found.Key())
			continue
		}
		if _, known := session.Previous(found.Key()); !known {
			round = round.Afresh()
		}
		err := o.run(ctx, env, round, func(output io.Reader) error { return session.Save(ctx, found, output) })
		if ctx.Err() != nil {
			return fetch.Outcome{}, ctx.Err()
		}
		if _, failed := errors.AsType[*fetch.BodyError](err); failed {
			session.Fail(fetch.Failure{Location: found.Location, Error: err.Error()})
		} else if err != nil {
			return fetch.Outcome{}, err
		}
		if env.Preview {
			break
		}
	}
	return fetch.Outcome{}, nil
}

// run hands save the program's output, which ends in an error unless the program succeeds.
func (o *Options) run(fetching context.Context, env fetch.Env, round fetch.Round, save func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(fetching, o.Timeout)
	defer cancel()
	program := o.program(ctx, env.Dir, round)
	given := o.given(program, env.TempDir)
	output, sink := io.Pipe()
	stderr := &tail{}
	program.Stdout, program.Stderr = sink, stderr

	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := runInGroup(program)
		if err != nil {
			err = fmt.Errorf("%s %s%s", program.Args[0], o.explain(ctx, err), given.Text(stderr.String()))
		}
		sink.CloseWithError(err)
	}()
	err := given.Document(fetching, output, save)
	cancel()
	output.Close()
	<-ended
	return err
}

func (o *Options) program(ctx context.Context, dir string, round fetch.Round) *exec.Cmd {
	arguments := make([]string, len(o.Run))
	for i, argument := range o.Run {
		arguments[i] = round.Fill(argument, nil)
	}
	program := exec.CommandContext(ctx, arguments[0], arguments[1:]...) //nolint:gosec // Running the project's program is the purpose.
	program.Dir, program.WaitDelay = dir, lingerLimit
	program.Env = program.Environ()
	for _, variable := range o.Env {
		program.Env = append(program.Env, variable.Key+"="+round.Fill(variable.Value, nil))
	}
	return program
}

// given returns the secrets that the program can see.
func (o *Options) given(program *exec.Cmd, tempDir string) *scrub.Set {
	given := scrub.New(o.secrets, tempDir)
	for i, argument := range program.Args[1:] {
		var name string
		if flag := program.Args[i]; flagName.MatchString(flag) && !strings.Contains(flag, "=") {
			name = flag
		}
		given.Note(cmp.Or(flagName.FindString(argument), name), argument)
	}
	for _, variable := range o.Env {
		given.Note(variable.Key, variable.Value)
	}
	given.NoteEnvironment(program.Env)
	return given
}

func (o *Options) explain(ctx context.Context, err error) string {
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Sprintf("was stopped after %s; raise timeout if it needs longer", o.Timeout)
	case exited:
		return fmt.Sprintf("failed (%v)", err)
	case errors.Is(err, exec.ErrWaitDelay):
		return "ended, but left a process behind that holds its output open; make it wait for that process"
	case errors.Is(err, exec.ErrNotFound):
		return "is not in PATH; there is no shell, so list the arguments one by one, and write ./NAME for a program in the project"
	}
	return fmt.Sprintf("could not be run: %v", err)
}

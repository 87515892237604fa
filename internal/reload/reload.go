// Package reload keeps a long-running process on the last good version of a project's files.
package reload

import (
	"cmp"
	"context"
	"sync"

	"github.com/millrace/millrace/internal/frozen"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/project"
)

// Options may all be left out.
type Options struct {
	Progress progress.Reporter
	// Version is Millrace's own, and Vars overrides the variables of the models.
	Version, Vars string
	// Loaded is told of each version of the project before it is used.
	Loaded func(*project.Project)
	// Standby keeps a copy of the last good files, and opens that if those on disk have a mistake. See OnStandby.
	Standby bool
}

// Project is a project folder that may be edited while it is in use. It is safe for concurrent use.
type Project struct {
	options Options
	// first owns the archive, the warehouse and the state, which every version shares.
	first *pipeline.Pipeline

	checking sync.Mutex
	// seen is the files as last read, good or not. modelsBroken means that there are no good models to keep.
	seen         *frozen.Files
	modelsBroken bool

	mu      sync.Mutex
	current *pipeline.Pipeline
	problem error
	changed chan struct{}
	users   sync.WaitGroup
}

// Open loads the project in dir. Edits are noticed by Check and Watch.
func Open(ctx context.Context, dir string, options Options) (*Project, error) {
	if options.Progress == nil {
		options.Progress = progress.Silent{}
	}
	p := &Project{options: options, changed: make(chan struct{})}
	v := p.read(dir)
	if v.err == nil {
		p.keep(v)
	} else if options.Standby {
		v.project = standby(dir)
	}
	if v.project == nil {
		return nil, v.err
	}
	p.announce(v.project)
	var err error
	if p.first, err = pipeline.Open(ctx, v.project, options.Progress, options.Version); err != nil {
		return nil, err
	}
	p.first.Digest = v.digest
	// As in any run, a mistake in a model stops no fetch.
	p.current, p.problem, p.seen = p.first, cmp.Or(v.err, v.modelsErr), v.files
	p.modelsBroken = p.problem != nil
	return p, nil
}

// Use returns the last good project. Do not close or change it: copy the struct to give it another Progress.
// Its Archive, Warehouse and State are the same for every version, and stay open until Close.
func (p *Project) Use() (pipe *pipeline.Pipeline, release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users.Add(1)
	return p.current, sync.OnceFunc(p.users.Done)
}

// Problem is what is wrong with the files as they stand, without secrets, or nil.
func (p *Project) Problem() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.problem
}

// Changed returns a channel that is closed when the next version comes into force. Call it before Use, each time.
func (p *Project) Changed() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.changed
}

// Digest identifies the contents of the files in force.
func (p *Project) Digest() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current.Digest
}

// Close waits until every user has released the project.
func (p *Project) Close() error {
	p.users.Wait()
	return p.first.Close()
}

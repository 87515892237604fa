package reload

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/internal/frozen"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/project"
)

// version is the files as they stood at one moment.
type version struct {
	files          *frozen.Files
	project        *project.Project
	digest         string
	err, modelsErr error
	// copy has the files before any model or seed was read.
	copy []byte
}

func (p *Project) read(dir string) version {
	v := version{files: &frozen.Files{}}
	if v.project, v.err = project.LoadFrom(v.files, dir); v.err != nil {
		return v
	}
	v.project.Vars = p.options.Vars
	if p.options.Standby {
		v.copy = v.files.Copy()
	}
	// Even a project without models looks for them, so that the first is noticed.
	models, err := v.project.LoadModels()
	if err == nil {
		for _, node := range models.Nodes {
			if node.Kind == model.Seed {
				// This keeps the seed with its version. Building it reports any error.
				_, _ = v.files.ReadFile(filepath.Join(v.project.Dir, node.At.File))
			}
		}
	} else if v.project.HasModels() {
		v.modelsErr = err
	}
	v.digest = v.files.Digest(v.project.Dir)
	return v
}

// Check picks up any edit now, and returns Problem.
func (p *Project) Check() error {
	p.checking.Lock()
	defer p.checking.Unlock()
	if p.seen.Outdated() {
		p.adopt(p.read(p.first.Project.Dir))
	}
	return p.Problem()
}

// Watch picks up edits until ctx ends. It waits for the files to stand still for one interval,
// since a file half written, or a checkout half done, may happen to be valid.
func (p *Project) Watch(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var pending *version
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			pending = p.poll(pending)
		}
	}
}

func (p *Project) poll(pending *version) *version {
	p.checking.Lock()
	defer p.checking.Unlock()
	switch {
	case !p.seen.Outdated():
		return nil
	case pending == nil || pending.files.Outdated():
		return new(p.read(p.first.Project.Dir))
	}
	p.adopt(*pending)
	return nil
}

func (p *Project) adopt(v version) {
	p.seen = v.files
	usable, problem := p.judge(v)
	isNew := usable && v.digest != p.Digest()
	if isNew {
		p.announce(v.project)
		p.keep(v)
		p.modelsBroken = v.modelsErr != nil
	}
	p.report(problem, usable, isNew)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.problem = problem
	if isNew {
		next := *p.first
		next.Project, next.Digest = v.project, v.digest
		p.current = &next
		close(p.changed)
		p.changed = make(chan struct{})
	}
}

func (p *Project) judge(v version) (usable bool, problem error) {
	switch first := p.first.Project; {
	case v.err != nil:
		return false, v.err
	case v.project.Warehouse != first.Warehouse, v.project.Archive != first.Archive:
		return false, errors.New("millrace.yaml names another warehouse or archive: restart the server to use it")
	}
	return v.modelsErr == nil || p.modelsBroken, v.modelsErr
}

func (p *Project) announce(loaded *project.Project) {
	if p.options.Loaded != nil {
		p.options.Loaded(loaded)
	}
}

func (p *Project) report(problem error, usable, isNew bool) {
	switch before := p.Problem(); {
	case problem == nil && (isNew || before != nil):
		p.options.Progress.Note("The edited project is in force.")
	case problem == nil, before != nil && before.Error() == problem.Error():
	case usable:
		p.options.Progress.Note("The models have a mistake:\n%v", problem)
	default:
		p.options.Progress.Note("An edit has a mistake, so the last good project stays in force:\n%v", problem)
	}
}

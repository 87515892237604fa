package pipeline

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/schema"
)

// target is where a run is to take one source.
type target struct {
	name       string
	standing   archive.Standing
	definition definition
	through    int
	limit      project.Limit
	approved   bool
	// rejected changes are held whatever the verdict, and their hold is not open.
	rejected bool
	// rejudge means that the source is held by a policy which has since been edited.
	rejudge bool
}

func (d *dataset) target(name string) (*target, error) {
	t := &target{name: name, standing: d.standing(name)}
	t.through = t.standing.Applied()
	if source := d.source(name); source != nil {
		t.limit, t.through = source.MaxRemoved, t.standing.Last.Through
	}
	t.rejudge = t.standing.Held() && t.standing.Last.Policy != d.policy(t.limit)
	var err error
	t.definition, err = d.declaredDefinition(name)
	return t, err
}

// judged reports whether the source's last step already gave the verdict on this target.
func (t *target) judged() bool {
	last := t.standing.Last
	return t.through == last.Through && t.definition.id == last.Definition && !t.rejudge
}

// heldAlready reports whether holding the target would only repeat the source's last step.
func (t *target) heldAlready() bool {
	return t.judged() && (t.rejected && t.standing.Rejected() || !t.rejected && t.standing.Held())
}

// settle judges, one by one, the manifests of a source that have no verdict, and any edit of its mapping.
func (d *dataset) settle(ctx context.Context, name string) error {
	manifests, err := d.outlines(ctx, name)
	if err != nil {
		return err
	}
	for {
		t, err := d.target(name)
		if err != nil {
			return err
		}
		for number := t.through + 1; number <= archive.LastManifest(manifests) && t.definition.id != ""; number++ {
			next, err := d.Archive.OutlinesBetween(ctx, d.name, name, manifests, number-1, number)
			if err != nil {
				return err
			}
			if !next[0].Partial {
				// A trial leaves nothing for a next step to build on, so it takes them all at once.
				if t.through = number; !d.dryRun {
					break
				}
			}
		}
		if t.judged() && (!t.standing.Held() && !t.standing.Rejected() || !d.restored[name]) {
			d.reportStanding(t.standing)
			return nil
		}
		delete(d.restored, name)
		if t.rejected, err = d.rejectionStands(ctx, t); err != nil {
			return err
		}
		targets, err := d.withCompanions([]*target{t})
		if err != nil {
			return err
		}
		if err := d.attempt(ctx, targets); err != nil || d.dryRun {
			return err
		}
	}
}

// tablesFor returns the tables that the targets need.
func (d *dataset) tablesFor(targets []*target) (tables schema.Dataset, changed bool) {
	if !slices.ContainsFunc(targets, func(t *target) bool { return t.definition.id != "" }) {
		return d.position.Dataset, false
	}
	return d.declared.Schema, !sameTables(d.position.Dataset, d.declared.Schema)
}

// withCompanions adds every other live source if the tables are to change, since their definitions all have the same ones.
func (d *dataset) withCompanions(targets []*target) ([]*target, error) {
	if _, changed := d.tablesFor(targets); !changed {
		return targets, nil
	}
	for _, name := range d.liveSources() {
		if !slices.ContainsFunc(targets, func(t *target) bool { return t.name == name }) {
			t, err := d.target(name)
			if err != nil {
				return nil, err
			}
			t.rejected = targets[0].rejected
			targets = append(targets, t)
		}
	}
	return targets, nil
}

// reportStanding shows what is still open from a source's last step.
func (d *dataset) reportStanding(standing archive.Standing) {
	if standing.LastRun == nil {
		return
	}
	step := standing.Last
	d.report(step.Source, func(result *Result) {
		result.Held, result.Incomplete, result.Objections, result.Waiting = standing.Held(), step.Incomplete, nil, nil
		if result.Rejected = standing.Rejected(); result.Held {
			result.Objections, result.Waiting = step.Objections, &step.Counts
		}
	})
}

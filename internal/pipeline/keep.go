package pipeline

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/warehouse"
)

// keepEvery is under a day, so that a daily run which starts a little early still applies `keep`.
const keepEvery = 20 * time.Hour

// Freed is what `keep` did to superseded documents.
type Freed struct {
	Dropped int `json:"dropped"`
	Thinned int `json:"thinned"`
	// Bytes is by how much the documents have shrunk, before compression.
	Bytes int64 `json:"bytes"`
}

// kept says how far `keep` has been applied. Losing it costs only time.
type kept struct {
	Time    time.Time
	Through int
	// Finished is the manifest of the last Retention whose bytes have all gone.
	Finished int
}

// keep applies a source's `keep`, if it has one and enough time has passed.
func (d *dataset) keep(ctx context.Context, name string) error {
	source := d.source(name)
	if source == nil || source.Keep == "" || d.dryRun {
		return nil
	}
	age := source.Keep.Duration()
	if err := d.keepSince(ctx, name, time.Now().Add(-age), min(age, keepEvery)); err != nil {
		return fmt.Errorf("its records are loaded, but `keep` could not be applied: %w", err)
	}
	return nil
}

// keepSince lets go of what was superseded before cutoff, unless that was last done within pause.
func (d *dataset) keepSince(ctx context.Context, name string, cutoff time.Time, pause time.Duration) error {
	d.turn.Lock()
	standing := d.standing(name)
	d.turn.Unlock()
	loads := slices.DeleteFunc(standing.Loads, func(l archive.Load) bool { return l.Run.Time.After(cutoff) })
	if len(loads) == 0 || standing.Held() {
		return nil
	}
	var last kept
	path, through := d.statePath("cache", d.name, name+".kept"), loads[len(loads)-1].Through
	if readSummary(path, func(in *gob.Decoder) error { return in.Decode(&last) }) == nil && (last.Through == through || time.Since(last.Time) < pause) {
		return nil
	}
	began := time.Now()
	var plan *keepPlan
	err := d.locked(ctx, func() (err error) {
		plan, err = d.decideRetention(ctx, name, through)
		return err
	})
	if err != nil {
		return err
	}
	if plan.retention != nil && plan.manifest != last.Finished {
		freed, err := d.free(ctx, plan)
		if err != nil {
			return err
		}
		if freed != (Freed{}) {
			d.report(name, func(result *Result) { result.Freed = &freed })
		}
	}
	saveSummary(path, func(out *gob.Encoder) error { return out.Encode(kept{began, through, plan.manifest}) })
	return nil
}

// keepPlan is a source's Retention in force, which is nil if there is none under its mapping, and the manifest that has it.
type keepPlan struct {
	*searched
	retention *archive.Retention
	manifest  int
	// versions has each of the ledger's documents up to the Retention's load, by number.
	versions []version
}

type version struct {
	holder
	superseded bool
}

// decideRetention records a new Retention if more is due by the given manifest. It needs the dataset's lock.
func (d *dataset) decideRetention(ctx context.Context, name string, through int) (*keepPlan, error) {
	if err := d.unfoldLog(ctx, 0); err != nil {
		return nil, err
	}
	standing := d.standing(name)
	r, def, err := d.replayFromStart(ctx, standing.Definition)
	if err != nil {
		return nil, err
	}
	defer r.close()
	old, number, err := d.Archive.Retention(ctx, d.name, name, r.manifests)
	if err != nil {
		return nil, err
	}
	plan := &keepPlan{searched: &searched{Source: r.source, def: def}}
	if old, err = d.retentionUnder(ctx, old, def); err != nil {
		return nil, err
	} else if old != nil {
		if through = max(through, old.Through); old.Definition != "" {
			plan.retention, plan.manifest = old, number
		}
	}
	superseded, err := plan.listVersions(ctx, r.manifests, through)
	if err != nil || superseded == 0 || plan.retention != nil && superseded == old.Superseded {
		return plan, err
	}
	loads := slices.DeleteFunc(standing.Loads, func(l archive.Load) bool { return l.Through > through })
	next, err := r.thinnest(ctx, loads, old, plan.versions)
	if err != nil {
		return nil, err
	} else if next == nil {
		d.Progress.Note("%s: `keep` drops no more for now, since the archive would not give the same tables", plan.FullName())
		return plan, nil
	}
	next.Definition, next.Superseded, plan.retention = def.id, superseded, next
	plan.manifest, err = d.recordRetention(ctx, name, next)
	return plan, err
}

func (plan *keepPlan) listVersions(ctx context.Context, known []*archive.Outline, through int) (superseded int, _ error) {
	outlines, err := plan.Archive.OutlinesBetween(ctx, plan.Dataset.Name, plan.Name, known, 0, through)
	if err != nil {
		return 0, err
	}
	err = plan.EachVersion(ctx, outlines, func(feed int, document archive.Document, gone bool) {
		if plan.versions = append(plan.versions, version{holder{plan.searched, feed, document}, gone}); gone {
			superseded++
		}
	})
	return superseded, err
}

func (d *dataset) recordRetention(ctx context.Context, name string, retention *archive.Retention) (number int, _ error) {
	release, err := d.lock(ctx, "source", d.name+"."+name)
	if err != nil {
		return 0, err
	}
	defer release()
	manifests, err := d.outlines(ctx, name)
	if err == nil {
		err = warehouse.CheckLocks(ctx)
	}
	if err != nil {
		return 0, err
	}
	manifest := nextManifest(manifests, time.Now())
	manifest.Partial, manifest.Retention = true, retention
	return manifest.Number, d.Archive.PutManifest(ctx, d.name, name, manifest)
}

// retentionUnder returns as much of a Retention, which may be nil, as holds under a mapping.
// It has no Definition if its numbers do not.
func (d *dataset) retentionUnder(ctx context.Context, retention *archive.Retention, def definition) (*archive.Retention, error) {
	if retention == nil || retention.Definition == def.id {
		return retention, nil
	}
	var made, present project.Stored
	err := errors.Join(d.Archive.Definition(ctx, retention.Definition, &made), json.Unmarshal(def.text, &present))
	if err != nil || numbering(made) == numbering(present) {
		return retention, err
	}
	return &archive.Retention{Through: retention.Through, Run: retention.Run, Exact: retention.Exact}, nil
}

// numbering spells the settings that give documents their numbers, and records their positions.
func numbering(def project.Stored) string {
	var settings []any
	for _, feed := range def.Feeds {
		settings = append(settings, feed.Name, feed.Snapshot, feed.Format)
		for _, table := range feed.Mapping.Tables {
			if def.Dataset.Depth(def.Dataset.Index(table.Key)) == 0 {
				for _, shape := range table.Value {
					settings = append(settings, shape.Each)
				}
			}
		}
	}
	text, _ := json.Marshal(settings) // They are all part of a stored definition.
	spelled := string(text)
	for name, fingerprint := range def.Variables {
		spelled = strings.ReplaceAll(spelled, "${"+name+"}", fingerprint)
	}
	return spelled
}

// retainsAfter returns, for the sources that `keep` has thinned, the run up to which their history may be gone.
func (d *dataset) retainsAfter(ctx context.Context) (map[string]int, error) {
	runs := map[string]int{}
	for _, name := range d.liveSources() {
		manifests, err := d.outlines(ctx, name)
		if err != nil {
			return nil, err
		}
		if run := archive.RetainsAfter(manifests); run > 0 {
			runs[name] = run
		}
	}
	return runs, nil
}

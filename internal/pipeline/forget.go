package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/watch"
)

// Forget erases a plan's records for good. It records that in the archive, redacts their documents, and derives all else
// again. After a kill, the same records can be planned and forgotten again, which does what is left.
func (p *Pipeline) Forget(ctx context.Context, plan *ForgetPlan) (err error) {
	ctx, finish := warehouse.Guard(ctx)
	defer func() { err = finish(err) }()
	// What is found by the records' values comes first, while they are still known.
	traces := plan.traces()
	if err := p.forgetNews(ctx, traces); err != nil {
		return err
	}
	spellings := map[string][]int{}
	for _, e := range p.Project.Entities {
		numbers, err := p.EntityStore(e).SpellingsLike(ctx, slices.Collect(maps.Keys(traces.Values)))
		if err != nil {
			return err
		} else if len(numbers) > 0 {
			spellings[e.Name] = numbers
		}
	}
	datasets, err := p.selectDatasets(ctx, nil)
	if err != nil {
		return err
	}
	datasets = slices.DeleteFunc(datasets, func(d *dataset) bool { return len(plan.of(d.name)) == 0 })
	for _, d := range datasets {
		if err := d.lockedAsIs(ctx, func() error { return d.recordForgetting(ctx, plan.of(d.name), spellings) }); err != nil {
			return err
		}
	}
	// This comes before the sweeps, which then find the documents of the fetches that it has waited for.
	unswept := p.removeStrays(ctx)
	_, err = p.work(ctx, &job{refresh: true, first: func(d *dataset) error {
		sources := plan.of(d.name)
		for name := range sources {
			unswept = errors.Join(unswept, d.drainInbox(ctx, name), d.sweep(ctx, name, true), d.forgetSample(ctx, name))
		}
		if len(sources) == 0 {
			return nil
		}
		// This follows the sweep even if a run has just done it, since a failure shows the start of a damaged document.
		return d.rebuild(ctx)
	}, each: func(d *dataset, name string) error {
		return d.locked(ctx, func() error { return d.settle(ctx, name) })
	}})
	if err == nil {
		err = p.forgetSpellings(ctx, datasets)
	}
	if err == nil {
		err = p.removeRemains(ctx)
	}
	if err = errors.Join(unswept, err); err != nil {
		err = fmt.Errorf("%w\nthe erasure is recorded and not finished: mend this, and give the same command again", err)
	}
	return err
}

// of returns a dataset's share of the records, by source.
func (plan *ForgetPlan) of(dataset string) map[string][]ForgottenRecord {
	records := map[string][]ForgottenRecord{}
	for _, record := range plan.Records {
		if source, ok := strings.CutPrefix(record.Source, dataset+"."); ok {
			records[source] = append(records[source], record)
		}
	}
	return records
}

func (plan *ForgetPlan) traces() watch.Forgotten {
	f := watch.Forgotten{RIDs: map[string]bool{}, Keys: map[string]bool{}, Values: map[string]bool{}}
	for _, record := range plan.Records {
		f.RIDs[record.RID], f.RIDs[record.id.String()] = true, true
		if record.stored == nil {
			continue
		}
		for _, version := range record.stored.Versions {
			key := make([][]byte, len(record.key))
			for _, field := range version.Fields {
				if at := slices.Index(record.key, field.Name); at >= 0 {
					key[at] = []byte(field.Value)
				}
			}
			f.Keys[string(assemble.AppendID(nil, key))] = true
			rows := []history.Row{version.Fields}
			for _, children := range version.Children {
				rows = append(rows, children...)
			}
			for _, field := range slices.Concat(rows...) {
				f.Values[field.Value] = true
			}
		}
	}
	delete(f.Keys, "")
	delete(f.Values, "")
	return f
}

func (p *Pipeline) forgetNews(ctx context.Context, traces watch.Forgotten) error {
	if some, err := p.Archive.HasWatchEdits(ctx); err != nil || !some {
		return err
	}
	store, err := p.Watches(ctx)
	if err != nil {
		return err
	}
	return store.Forget(ctx, traces)
}

// recordForgetting needs the dataset's lock. Whatever takes it next derives the tables again.
func (d *dataset) recordForgetting(ctx context.Context, records map[string][]ForgottenRecord, spellings map[string][]int) error {
	order := &archive.Forgetting{
		Number: len(d.orders()) + 1, ID: strings.ToLower(rand.Text()), Time: time.Now().UTC(), Records: map[string][]string{}, Spellings: spellings,
	}
	for source, some := range records {
		already, _ := d.forgotten(source)
		for _, record := range some {
			if !already[record.id] {
				order.Records[source] = append(order.Records[source], slices.Compact([]string{record.id.String(), record.RID})...)
			}
		}
	}
	if len(order.Records) == 0 {
		return nil
	}
	if err := warehouse.CheckLocks(ctx); err != nil {
		return err
	}
	if err := d.Archive.PutForgetting(ctx, d.name, order); err != nil {
		return err
	}
	return d.readForgettings(ctx)
}

func (d *dataset) forgetSample(ctx context.Context, source string) error {
	db, err := d.samples(ctx)
	if err == nil {
		_, err = db.ExecContext(ctx, "delete from hold_samples where source = $1", d.name+"."+source)
	}
	return err
}

// forgetSpellings needs the entities' tables current, since a name stays if any row still has it.
func (p *Pipeline) forgetSpellings(ctx context.Context, datasets []*dataset) error {
	some := false
	for _, e := range p.Project.Entities {
		var numbers []int
		for _, d := range datasets {
			for _, order := range d.orders() {
				numbers = append(numbers, order.Spellings[e.Name]...)
			}
		}
		if len(numbers) == 0 {
			continue
		}
		store := p.EntityStore(e.WithPresentOverrides(p.Project.Dir))
		if err := store.Forget(ctx, p.Archive, numbers); err != nil {
			return err
		}
		if _, err := store.Sync(ctx, true); err != nil {
			return err
		}
		some = true
	}
	if !some {
		return nil
	}
	// Reasons may have quoted the names, in whatever reads the entities.
	_, err := p.work(ctx, &job{refresh: true})
	return err
}

// compactState has SQLite give up the pages that deleted rows have left.
func (p *Pipeline) compactState(ctx context.Context) error {
	db, err := p.State(ctx)
	if err != nil || db.Engine != "sqlite" {
		return err
	}
	_, err = db.ExecContext(ctx, "vacuum; pragma wal_checkpoint(truncate)")
	return err
}

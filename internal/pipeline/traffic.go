package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/delivery"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/quality"
)

const (
	// countedWithin keeps a lost state database from having the whole archive read.
	countedWithin = 24 * time.Hour
	// longestCount is how long one look reads a source's loads. The next goes on from there.
	longestCount = 30 * time.Second
	// commitWithin is how long a run in the archive is given to commit, before its process is taken to have died.
	commitWithin = 5 * time.Minute
)

func (p *Pipeline) trafficStore(ctx context.Context) (*quality.TrafficStore, error) {
	db, err := p.State(ctx)
	if err != nil {
		return nil, err
	}
	return quality.OpenTraffic(ctx, db)
}

// noteCommit is all that measuring events costs a load. It does not fail one.
func (d *dataset) noteCommit(ctx context.Context, name string) {
	if source := d.source(name); source == nil || source.Events == nil || d.dryRun {
		return
	}
	now := time.Now()
	store, err := d.trafficStore(ctx)
	if err == nil {
		err = store.NoteCommit(ctx, d.name+"."+name, now)
	}
	if err != nil && ctx.Err() == nil {
		d.Progress.Note("%s.%s: its lag could not be recorded: %v", d.name, name, err)
	}
}

// Traffic returns, by name, how each source that is sent events stood at the last ObserveEvents.
func (p *Pipeline) Traffic(ctx context.Context) (map[string]*quality.Traffic, error) {
	all := map[string]*quality.Traffic{}
	for _, source := range p.Project.EventSources() {
		store, err := p.trafficStore(ctx)
		if err != nil {
			return nil, err
		}
		if all[source.FullName()], err = store.Get(ctx, source.FullName()); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (d *dataset) silences(ctx context.Context, name string) ([]quality.Finding, error) {
	source := d.source(name)
	if source.Events == nil {
		return nil, nil
	}
	store, err := d.trafficStore(ctx)
	if err != nil {
		return nil, err
	}
	traffic, err := store.Get(ctx, source.FullName())
	if err != nil {
		return nil, err
	}
	return traffic.Silences(source.FullName()), nil
}

// ObserveEvents counts the events loaded since it was last called, and alerts when a service has fallen silent or is back.
// It reads the archive and not the tables, so it costs the same however large they are, and whatever they keep of an event.
func (p *Pipeline) ObserveEvents(ctx context.Context) error { return p.observeEvents(ctx, time.Now()) }

func (p *Pipeline) observeEvents(ctx context.Context, now time.Time) (failures error) {
	var anyNews bool
	for _, source := range p.Project.EventSources() {
		news, err := p.observe(ctx, source, now)
		if anyNews = anyNews || news; err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", source.FullName(), err))
		}
	}
	if anyNews {
		p.AlertFreshness(ctx, nil)
	}
	return failures
}

func (p *Pipeline) observe(ctx context.Context, source *project.Source, now time.Time) (news bool, err error) {
	t := &tally{source: source, limits: silenceLimits(source.SilentAfter)}
	if t.store, err = p.trafficStore(ctx); err != nil {
		return false, err
	}
	if t.traffic, err = t.store.Get(ctx, source.FullName()); err != nil {
		return false, err
	}
	before := t.traffic.Silences(source.FullName())
	// Events move from the inbox to a manifest and then to a run, so looking in that order misses none.
	inInbox, err := p.oldestInInbox(ctx, source)
	if err != nil {
		return false, err
	}
	if t.dataset, err = p.openDataset(ctx, source.Dataset); err != nil {
		return false, err
	}
	archived, err := t.countLoads(ctx, now)
	if err != nil {
		return false, err
	}
	t.traffic.Judge(now, cmp.Or(archived, inInbox), t.limits)
	news = !slices.EqualFunc(before, t.traffic.Silences(source.FullName()), func(a, b quality.Finding) bool { return a.Key == b.Key })
	return news, t.store.Put(ctx, source.FullName(), t.traffic, t.counted)
}

func silenceLimits(stated project.Silence) quality.Limits {
	limits := quality.Limits{Default: stated.Default.Duration(), Services: map[string]time.Duration{}}
	for _, service := range stated.Services {
		limits.Services[service.Key] = service.Value.Duration()
	}
	return limits
}

// oldestInInbox passes over a parcel that is damaged, or has just been taken.
func (p *Pipeline) oldestInInbox(ctx context.Context, source *project.Source) (oldest time.Time, _ error) {
	inbox := p.Archive.Inbox(source.Dataset, source.Name)
	parcels, err := inbox.Parcels(ctx)
	for i := 0; i < len(parcels) && oldest.IsZero(); i++ {
		var frames bytes.Buffer
		if inbox.Copy(ctx, &frames, parcels[i]) == nil {
			_ = delivery.Each(&frames, firstArrival(&oldest))
		}
	}
	return oldest, err
}

func firstArrival(into *time.Time) func(delivery.Delivery) error {
	return func(request delivery.Delivery) error {
		*into = request.Arrived
		return errEnough
	}
}

// tally is one look at one source's events.
type tally struct {
	*dataset
	source  *project.Source
	store   *quality.TrafficStore
	traffic *quality.Traffic
	limits  quality.Limits
	// counted is when the last run that this look has counted began.
	counted time.Time
}

// countLoads returns when the oldest event that is archived and still not counted arrived, or zero.
func (t *tally) countLoads(ctx context.Context, now time.Time) (oldest time.Time, _ error) {
	manifests, err := t.outlines(ctx, t.source.Name)
	if err != nil {
		return oldest, err
	}
	// The archive may have been replaced by a shorter one.
	t.traffic.Manifest = min(t.traffic.Manifest, archive.LastManifest(manifests))
	began := time.Now()
	for _, l := range t.standing(t.source.Name).Loads {
		if now.Sub(l.Run.Time) > countedWithin {
			t.traffic.Manifest = max(t.traffic.Manifest, l.Through)
		}
		if l.Through <= t.traffic.Manifest {
			continue
		}
		committed, err := t.store.Committed(ctx, t.source.FullName(), l.Run.Time)
		if err != nil {
			return oldest, err
		}
		if committed.IsZero() && now.Sub(l.Run.Time) < commitWithin || time.Since(began) > longestCount {
			break
		}
		if err := t.countLoad(ctx, l, cmp.Or(committed, l.Run.Time)); err != nil {
			return oldest, err
		}
	}
	if err := t.eachRequest(ctx, archive.LastManifest(manifests), firstArrival(&oldest)); !errors.Is(err, errEnough) {
		return oldest, err
	}
	return oldest, nil
}

func (t *tally) countLoad(ctx context.Context, l archive.Load, committed time.Time) error {
	var last time.Time
	err := t.eachRequest(ctx, l.Through, func(request delivery.Delivery) error {
		last = request.Arrived
		events := quality.Senders(request.Body, func(service string) { t.traffic.Hear(service, last, t.limits) })
		t.traffic.Count(quality.Minute{Start: last, Events: events, Lag: committed.Sub(last)})
		return nil
	})
	for _, step := range l.Run.Steps {
		if step.Source == t.source.Name && !last.IsZero() {
			t.traffic.Count(quality.Minute{Start: last, Invalid: step.Failed})
		}
	}
	t.traffic.Manifest, t.counted = l.Through, l.Run.Time
	return err
}

// eachRequest visits those of the manifests that have not been counted, up to the given one.
func (t *tally) eachRequest(ctx context.Context, through int, visit func(delivery.Delivery) error) error {
	for number := t.traffic.Manifest + 1; number <= through; number++ {
		manifest, err := t.Archive.Manifest(ctx, t.name, t.source.Name, number)
		if err != nil {
			return err
		}
		for _, feed := range manifest.Feeds {
			for _, document := range feed.Documents {
				if !strings.HasSuffix(document.Location, delivery.Extension) {
					continue
				}
				frames, err := t.Archive.Read(ctx, document.Blob)
				if err != nil {
					return err
				}
				if err := errors.Join(delivery.Each(frames, visit), frames.Close()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

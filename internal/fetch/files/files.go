// Package files fetches documents from folders: local, in buckets, or on FTP and SFTP servers.
package files

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/fetch"
)

// Fetch saves the files that changed since the last fetch.
func (o *Options) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	run := &run{Options: o, session: session, dir: env.Dir, sites: map[origin]site{}, claimed: map[string]bool{}}
	for _, round := range env.Rounds() {
		if err := run.round(connected, round); err != nil {
			return fetch.Outcome{}, err
		}
	}
	return fetch.Outcome{Paged: run.unsure.Load()}, ctx.Err()
}

// run is one fetch.
type run struct {
	*Options
	session fetch.Session
	dir     string
	sites   map[origin]site
	// claimed holds what is reported already, since rounds can overlap.
	claimed map[string]bool
	// unsure means that a file was taken whose sender may only have paused.
	unsure atomic.Bool
}

func (r *run) claim(key string) bool {
	first := !r.claimed[key]
	r.claimed[key] = true
	return first
}

func (r *run) round(ctx context.Context, round fetch.Round) error {
	at, pattern, err := r.split(round.Fill(r.Path, nil))
	if err != nil {
		return err
	}
	from, opened := r.sites[at]
	if !opened {
		if from, err = r.open(ctx, r.dir, at); err != nil {
			return err
		}
		r.sites[at] = from
	}
	entries, failures := list(ctx, from, pattern)
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, failure := range failures {
		if r.claim(failure.Location) {
			r.session.Fail(failure)
		}
	}
	slot := ""
	if r.Latest {
		// Part of a listing cannot tell which file is the last.
		if len(failures) > 0 || len(entries) == 0 {
			return nil
		}
		_, lasting, _ := r.split(round.Locate(r.Path, nil))
		slot, entries = at.locate(lasting), entries[len(entries)-1:]
	}

	files, values := make([]*file, 0, len(entries)), round.Values()
	for _, listed := range entries {
		found := fetch.Found{Location: at.locate(listed.name), Slot: slot, Values: values}
		if r.claim(found.Location) {
			files = append(files, &file{run: r, from: from, name: listed.name, found: found, state: listed, seen: time.Now(), recent: round.Recent})
		}
	}
	// All are looked at before any is taken, so that their waits run side by side.
	if err := each(ctx, from.workers, files, (*file).look); err != nil {
		return err
	}
	return each(ctx, from.workers, slices.DeleteFunc(files, func(f *file) bool { return f.reported }), (*file).take)
}

// each applies step to the files. The workers last, since a goroutine for each tiny file would spend its time growing its stack.
func each(ctx context.Context, workers int, files []*file, step func(*file, context.Context) error) error {
	group, running := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(workers, len(files)) {
		group.Go(func() (err error) {
			for next := taken.Add(1); next <= int64(len(files)) && err == nil && running.Err() == nil; next = taken.Add(1) {
				err = files[next-1].attempt(running, step)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// attempt reports what goes wrong at the publisher as the file's failure.
func (f *file) attempt(ctx context.Context, step func(*file, context.Context) error) error {
	_, err := retry(ctx, func() (bool, error) { return true, step(f, ctx) })
	unreadable, ok := errors.AsType[*fetch.BodyError](err)
	switch {
	case !ok:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	// A failure names a location, not its slot, so only Listing keeps the slot from being called gone.
	f.run.session.Fail(fetch.Failure{Location: f.found.Location, Error: reason(unreadable.Err), Listing: f.found.Slot != ""})
	f.reported = true
	return nil
}

// reason leaves out the absolute path, which is not the location and differs between machines.
func reason(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	return err.Error()
}

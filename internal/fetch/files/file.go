package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"time"

	"github.com/millrace/millrace/internal/fetch"
)

const (
	// longestPause is how long after its last write a file's sender is surely done.
	longestPause = time.Hour
	// writeBlock divides the pieces in which programs copy files.
	writeBlock = 4096
)

var (
	errChanged = transient{errors.New("the file is still being written; run again once it is complete")}
	errWriting = transient{errors.New("a program has the file open for writing; run again once it is closed, or fetch a copy if it never is")}
)

// file is one location on its way to the session.
type file struct {
	run   *run
	from  site
	name  string
	found fetch.Found
	// state is how the file was when it was seen.
	state    entry
	seen     time.Time
	reported bool
	// recent is Round.Recent.
	recent bool
}

// look reports the file if it is unchanged.
func (f *file) look(context.Context) error {
	previous, known := f.run.session.Previous(f.found.Key())
	if f.state.version == "" {
		if err := f.check(); f.recent && !known && errors.Is(err, fs.ErrNotExist) {
			f.reported = true
			return nil
		} else if err != nil && !errors.Is(err, errChanged) {
			return &fetch.BodyError{Err: err}
		}
	}
	if f.reported = known && !f.state.weak && previous.ETag == f.etag(); !f.reported {
		return nil
	}
	if f.found.ETag = previous.ETag; previous.Values != f.found.Values {
		f.run.session.Redescribe(f.found)
	} else {
		f.run.session.Unchanged(f.found.Key())
	}
	return nil
}

// etag covers the name, which changes within a slot. The kept location
// cannot be compared, as the session has taken the environment's values out of it.
func (f *file) etag() string {
	if f.state.weak {
		return ""
	}
	return fmt.Sprintf("%s-%x", f.state.version, crc32.ChecksumIEEE([]byte(f.name)))
}

// check reads the file's state again, and returns errChanged if that is new.
func (f *file) check() error {
	now, err := f.from.Stat(f.name)
	if err != nil {
		return err
	}
	if !now.kind.IsRegular() {
		return errors.New("not a regular file")
	}
	before := f.state
	if f.state = now; now.version != before.version {
		f.seen = time.Now()
		return errChanged
	}
	return nil
}

// settle waits until the file has been left alone for long enough to count as complete,
// and reports whether its sender may all the same have only paused.
func (f *file) settle(ctx context.Context) (unsure bool, err error) {
	since := f.state.changed
	// A server's clock may be ahead.
	if since.IsZero() || since.After(f.seen) {
		since = f.seen
	}
	quiet := f.state.quiet
	writing, known := f.from.hasWriter(f.name)
	if known {
		quiet = 0
	}
	quiet = cmp.Or(f.run.Settle, quiet)
	if wait := time.Until(since.Add(max(f.state.tick, quiet))); wait > 0 {
		if err := cmp.Or(pause(ctx, wait), f.check()); err != nil {
			return false, err
		}
		writing, _ = f.from.hasWriter(f.name)
	}
	if writing {
		return false, errWriting
	}
	// A deleted row is expected to go at once, and a file that ends within a record is held.
	fromSender := f.run.Settle > 0 || f.state.size%writeBlock == 0
	return quiet > 0 && fromSender && !f.from.isBucket() && time.Since(since) < quiet+longestPause, nil
}

func (f *file) take(ctx context.Context) error {
	unsure, err := f.settle(ctx)
	if err != nil {
		return &fetch.BodyError{Err: err}
	}
	body := &wholeFile{file: f}
	if err := body.open(); err != nil {
		return &fetch.BodyError{Err: err}
	}
	defer func() { _ = body.end() }()
	// A file without a date would be unsure on every run.
	if unsure && !f.state.weak {
		f.run.unsure.Store(true)
	}
	f.found.ETag, f.found.Published = f.etag(), f.state.published
	return f.run.session.Save(ctx, f.found, body)
}

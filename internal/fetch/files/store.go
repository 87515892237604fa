package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"time"

	"github.com/millrace/millrace/internal/stall"
)

const (
	attempts      = 4
	firstBackoff  = 200 * time.Millisecond
	parallelSaves = 8
	serverQuiet   = 5 * time.Second
)

// store is a tree of files, for the length of one fetch. Names have forward slashes.
// An error is fs.ErrNotExist only if the name is surely absent, and transient if another attempt may succeed.
type store interface {
	// Stat follows links.
	Stat(name string) (entry, error)
	// ReadDir may leave out an entry's version.
	ReadDir(name string) ([]entry, error)
	// Open reads from an offset. Its reader reports a cut transfer from Read or from Close.
	Open(name string, offset int64) (io.ReadCloser, error)
}

// site is a store, and how to use it.
type site struct {
	store
	origin
	// workers is how many goroutines may use the store at once.
	workers int
}

// hasWriter reports whether a program has the file open for writing, where that can be known.
func (s site) hasWriter(name string) (writing, known bool) {
	if here, ok := s.store.(local); ok {
		return hasWriter(resolve(here.dir, name))
	}
	return false, false
}

// open connects to nothing yet. Connections end with ctx.
func (o *Options) open(ctx context.Context, dir string, at origin) (site, error) {
	var files store
	var err error
	workers := 1
	switch at.scheme {
	case "":
		files, workers = local{dir}, parallelSaves
	case "s3", "gs":
		files, err = openBucket(ctx, at, o.Endpoint)
		workers = parallelSaves
	case "sftp":
		files, err = o.openSFTP(ctx, dir, at)
	default:
		files, err = o.openFTP(ctx, dir, at)
	}
	return site{files, at, workers}, err
}

// entry describes a file or a folder.
type entry struct {
	name string
	kind fs.FileMode
	// size is 0 if it is unknown.
	size int64
	// version differs once the file has changed. If weak, it may not, so the file is read on every run.
	version string
	weak    bool
	// published is the modification time, in Unix seconds.
	published int64
	// changed is by a clock that moves in ticks: two writes within one get the same version.
	changed time.Time
	tick    time.Duration
	// quiet is how long the file must by default stay unchanged to count as complete.
	quiet time.Duration
}

// serverEntry describes a file on a server that gives times in whole seconds.
func serverEntry(name string, kind fs.FileMode, size int64, modified time.Time) entry {
	return entry{
		name: name, kind: kind, size: size, version: fmt.Sprintf("%x-%x", size, modified.Unix()),
		weak: modified.Unix() <= 0, published: max(0, modified.Unix()), changed: modified, tick: time.Second + fineTick, quiet: serverQuiet,
	}
}

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return e.size }
func (e entry) Mode() fs.FileMode  { return e.kind }
func (e entry) ModTime() time.Time { return e.changed }
func (e entry) IsDir() bool        { return e.kind.IsDir() }
func (e entry) Sys() any           { return nil }

type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

func isTransient(err error) bool {
	_, ok := errors.AsType[transient](err)
	return ok
}

// retry repeats try, with growing pauses, while it fails in a transient way.
func retry[T any](ctx context.Context, try func() (T, error)) (result T, err error) {
	result, err = try()
	for attempt := 1; attempt < attempts && isTransient(err) && pause(ctx, firstBackoff<<(attempt-1)) == nil; attempt++ {
		result, err = try()
	}
	return result, err
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// link is one connection to a server, made when it is needed and again after it breaks.
type link[C any] struct {
	ctx context.Context
	// connect's connections must end with its context.
	connect func(context.Context) (C, error)
	// broken tells a failed connection from a server's refusal.
	broken func(error) bool

	client C
	hangUp context.CancelFunc
	// refusal is kept, so that a dead server or a wrong password is not tried again for every file.
	refusal error
}

func (l *link[C]) get() (C, error) {
	if l.hangUp == nil && l.refusal == nil {
		var err error
		l.client, err = retry(l.ctx, func() (C, error) {
			var ctx context.Context
			ctx, l.hangUp = context.WithCancel(l.ctx)
			client, err := l.connect(ctx)
			if err != nil {
				l.drop()
			}
			return client, err
		})
		if err != nil {
			// Neither transient nor fs.ErrNotExist any more.
			l.refusal = errors.New("cannot connect: " + err.Error())
		}
	}
	return l.client, l.refusal
}

func (l *link[C]) drop() {
	if l.hangUp != nil {
		l.hangUp()
		l.hangUp = nil
	}
}

// check drops the connection if err shows it to be broken.
func (l *link[C]) check(err error) error {
	if err == nil || !l.broken(err) {
		return err
	}
	l.drop()
	return transient{err}
}

// dial makes a connection that ends with ctx.
func dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := stall.Dial(ctx, "tcp", address)
	if err != nil {
		return nil, transient{err}
	}
	return boundConn{conn, context.AfterFunc(ctx, func() { conn.Close() })}, nil
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (b boundConn) Close() error {
	b.unbind()
	return b.Conn.Close()
}

// transfer is a reader with its own way to end.
type transfer struct {
	io.Reader
	end func() error
}

func (t transfer) Close() error { return t.end() }

package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/bucket"
	"github.com/millrace/millrace/internal/config"
)

const (
	probeName       = uploadsFolder + "/create-only"
	removalsAtATime = 16
)

// pauses lie between attempts, each of which is several quick ones by the client.
var pauses = []time.Duration{100 * time.Millisecond, time.Second, 4 * time.Second}

// remote is a Store in a bucket.
type remote struct {
	address string
	bucket  *bucket.Bucket
	trusted atomic.Bool
	windows windows
}

func openRemote(ctx context.Context, address string, settings bucket.Settings) (*remote, error) {
	objects, err := bucket.Open(address, settings)
	if err != nil {
		return nil, config.Errorf("archive: %v", err)
	}
	r := &remote{address: strings.TrimSuffix(address, "/"), bucket: objects}
	// Some servers make a bucket on its first write, so a mistyped name must meet a read first.
	if _, err := r.List(ctx, uploadsFolder); err != nil {
		return nil, err
	}
	// A key that may only read is enough until something is written.
	if err := r.probe(ctx); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	return r, nil
}

// probe refuses a server that would let two processes write the same run.
func (r *remote) probe(ctx context.Context) error {
	if r.trusted.Load() {
		return nil
	}
	for range 2 {
		err := r.retry(ctx, probeName, func() error { return r.bucket.PutIfAbsent(ctx, probeName, section([]byte("probe\n"))) })
		if errors.Is(err, fs.ErrExist) {
			r.trusted.Store(true)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return config.Errorf("archive: the server of %s overwrites an object when told not to (If-None-Match), so runs could be lost: upgrade it, or use another", r.address)
}

// UnreachableError means that a bucket kept failing. It says nothing about the object.
type UnreachableError struct{ error }

func (e UnreachableError) Unwrap() error { return e.error }

func (r *remote) retry(ctx context.Context, name string, request func() error) error {
	for attempt := 0; ; attempt++ {
		err := request()
		if err == nil {
			return nil
		}
		if err := r.pause(ctx, name, attempt, err); err != nil {
			return err
		}
	}
}

// pause waits for the next attempt, or returns the error with which to give up.
func (r *remote) pause(ctx context.Context, name string, attempt int, cause error) error {
	err := fmt.Errorf("%s/%s: %w", r.address, name, cause)
	if !bucket.Transient(cause) {
		return err
	}
	if attempt == len(pauses) {
		return UnreachableError{err}
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pauses[attempt]):
		return nil
	}
}

func (r *remote) Create(ctx context.Context) (Upload, error) {
	if err := r.probe(ctx); err != nil {
		return nil, err
	}
	return &remoteUpload{ctx: ctx, remote: r}, nil
}

func (r *remote) Open(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	if length <= 0 || length > windowBytes {
		return r.download(ctx, name, offset, length)
	}
	data, err := r.windows.read(name, offset, length, func(start int64) ([]byte, error) {
		body, err := r.download(ctx, name, start, windowBytes)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		return io.ReadAll(body)
	})
	return io.NopCloser(bytes.NewReader(data)), err
}

func (r *remote) List(ctx context.Context, folder string) (names []string, err error) {
	prefix := strings.TrimPrefix(folder+"/", "/")
	err = r.retry(ctx, folder, func() error {
		names = nil
		for object, err := range r.bucket.List(ctx, prefix, false) {
			if err != nil {
				return err
			}
			if name := strings.TrimSuffix(strings.TrimPrefix(object.Key, prefix), "/"); name != "" && name[0] != '.' {
				names = append(names, name)
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func (r *remote) Remove(ctx context.Context, names []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(removalsAtATime)
	for _, name := range names {
		group.Go(func() error {
			defer r.windows.drop(name)
			return r.retry(ctx, name, func() error { return r.bucket.Delete(ctx, name) })
		})
	}
	return group.Wait()
}

func (r *remote) download(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	d := &download{ctx: ctx, remote: r, name: name, offset: offset, left: length}
	if err := d.request(); err != nil {
		return nil, err
	}
	return d, nil
}

// download goes on from where a connection was cut. A slow reader's often is.
type download struct {
	ctx    context.Context
	remote *remote
	name   string
	// left is negative for a download to the end.
	offset, left int64
	body         io.ReadCloser
}

func (d *download) request() error {
	return d.remote.retry(d.ctx, d.name, func() error {
		body, err := d.remote.bucket.Get(d.ctx, d.name, d.offset, d.left)
		if err == nil {
			d.body = body
		}
		return err
	})
}

func (d *download) Read(to []byte) (int, error) {
	for attempt := 0; ; attempt++ {
		n, err := d.body.Read(to)
		d.offset, d.left = d.offset+int64(n), d.left-int64(n)
		if err == nil || errors.Is(err, io.EOF) {
			return n, err
		}
		if n > 0 {
			return n, nil // The next read meets the error again.
		}
		_ = d.body.Close()
		if err := d.remote.pause(d.ctx, d.name, attempt, err); err != nil {
			return 0, err
		}
		if err := d.request(); err != nil {
			return 0, err
		}
	}
}

func (d *download) Close() error { return d.body.Close() }

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

package container

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
)

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }}

// Walk calls visit for each file in the document, and returns once every visit has ended.
// Visits may run at once, through Options.Spawn, and a Body is valid only during its visit.
//
// Damage in the document goes to Member.Err or to the Body. The error returned is local trouble: a full
// temporary folder, cancellation, or, wrapped, an error from reading document. The visits then count for nothing.
func Walk(ctx context.Context, document io.Reader, options Options, visit func(Member)) error {
	w := &walker{ctx: ctx, options: options, visit: visit}
	if !options.Plain {
		w.kinds = kinds()
	}
	source := &documentReader{walker: w, document: document}
	w.enter(file{body: source, room: source.room, release: func() {}})
	if w.count == 0 && w.trouble() == nil {
		w.reject("", w.skipped.explain(options.Members))
	}
	w.visits.Wait()
	return w.trouble()
}

// file is a stream on its way to being opened or visited.
type file struct {
	name  string
	body  io.Reader
	depth int
	// room is how many bytes the file may expand to, so far.
	room func() int64
	// release frees what the body reads from. It is called exactly once.
	release func()
}

// inside names a member of f.
func (f file) inside(name string) string {
	if f.name == "" {
		return name
	}
	return f.name + "/" + name
}

// walker opens containers on one goroutine, which is what keeps members' numbers in order.
type walker struct {
	ctx     context.Context
	options Options
	visit   func(Member)
	kinds   []kind

	count   int
	skipped skipped
	visits  sync.WaitGroup
	slots   chan struct{}

	mu  sync.Mutex
	err error
}

// enter opens f if it is a container, and visits it if not.
func (w *walker) enter(f file) {
	buffer := buffers.Get().(*bufio.Reader)
	buffer.Reset(&limitedReader{ctx: w.ctx, body: f.body, room: f.room})
	release := f.release
	f.body, f.release = buffer, func() {
		buffer.Reset(nil)
		buffers.Put(buffer)
		release()
	}

	head, err := buffer.Peek(HeadSize)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		w.unopened(f.name, err)
		f.release()
		return
	}
	for _, kind := range w.kinds {
		if !kind.recognise(head) {
			continue
		}
		if f.depth++; f.depth > maxDepth {
			w.reject(f.name, errTooDeep)
			f.release()
		} else {
			kind.open(w, f)
		}
		return
	}
	w.yield(f)
}

// yield visits a file that is no container, if it is wanted.
func (w *walker) yield(f file) {
	if w.trouble() != nil || !w.wants(f.name) || !w.countMember() {
		f.release()
		return
	}
	member := Member{Name: f.name, Index: w.count - 1, Body: f.body}
	if f.name == "" || w.options.Spawn == nil {
		defer f.release()
		w.visit(member)
		return
	}

	// Each waiting member holds a decompressor, so their number is bounded whatever Spawn does.
	if w.slots == nil {
		w.slots = make(chan struct{}, 4*runtime.GOMAXPROCS(0))
	}
	w.slots <- struct{}{}
	w.visits.Add(1)
	w.options.Spawn(func() {
		defer func() {
			f.release()
			<-w.slots
			w.visits.Done()
		}()
		w.visit(member)
	})
}

// countMember numbers a member, and reports whether it is to be visited.
func (w *walker) countMember() bool {
	w.count++
	return w.options.Span.has(w.count - 1)
}

func (w *walker) wants(name string) bool {
	if name == "" || matches(w.options.Members, name) {
		return true
	}
	w.skipped.add(name)
	return false
}

// unopened reports a file whose bytes cannot be seen, unless nothing wanted can be in it.
func (w *walker) unopened(name string, err error) {
	if namedLikeContainer(name) || w.wants(name) {
		w.reject(name, err)
	}
}

// reject reports damage. After local trouble it stays silent, as the document may be sound.
func (w *walker) reject(name string, err error) {
	if w.trouble() == nil && w.countMember() {
		w.visit(Member{Name: name, Index: w.count - 1, Err: err})
	}
}

// abort ends the walk with local trouble.
func (w *walker) abort(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = err
	}
}

func (w *walker) trouble() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	return w.ctx.Err()
}

// documentReader tells the document's own read errors from damage inside it.
type documentReader struct {
	walker   *walker
	document io.Reader
	size     int64
}

// Read fills p, so that room does not depend on the pieces in which the bytes arrive.
func (d *documentReader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = d.document.Read(p[n:])
		n += more
	}
	d.size += int64(n)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not the end.
		err = fmt.Errorf("reading the document: %w", err)
		d.walker.abort(err)
	}
	return n, err
}

func (d *documentReader) room() int64 { return freeExpansion + maxRatio*d.size }

// Package read takes documents through their containers and their format, to batches of records, on every core.
package read

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/delivery"
	"github.com/millrace/millrace/internal/format"
)

// MemberSpan is what each member of a container adds to its records' positions, so that they are unique in the document.
const MemberSpan = 10_000_000_000

// headBytes is how much of a damaged member is kept to show.
const headBytes = 2048

// Document is something to read, and what to do with its records.
type Document struct {
	Name    string
	Charset string
	Open    func() (io.ReadCloser, error)
	Reader  format.Reader
	// Members is a glob that picks among a container's files.
	Members string
	// Span is the members to read, when others read the rest.
	Span container.Span
	// Markup means that the format expects tags, so that a web page is no surprise.
	Markup bool
	// Salvage takes a member that is cut short to end there.
	Salvage bool

	// Batch is called from several goroutines at once. Its error damages the member.
	Batch func(member *Member, batch format.Batch) error
	// Damaged is called after the batches of a member that could not be read whole. They are void.
	Damaged func(member *Member, err error, head []byte)
}

// Member is a file within a document, or the document itself.
type Member struct {
	// Path is empty for the document itself.
	Path string
	// Name is the file's own name.
	Name  string
	Index int
}

// Position places a record of the member within the document.
func (m *Member) Position(record *format.Record) int64 {
	return int64(m.Index)*MemberSpan + record.Position
}

// Pool shares the cores among documents, their members and their batches.
type Pool struct {
	tempDir string
	slots   chan struct{}
}

// NewPool returns a Pool that spools into tempDir.
func NewPool(tempDir string) *Pool {
	// More tasks than cores, so that none idles while a splitter works through a batch itself.
	return &Pool{tempDir: tempDir, slots: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
}

// Go runs a task on another goroutine if there is room, else at once.
// Nothing ever queues, which bounds memory and lets tasks start tasks.
func (p *Pool) Go(task func()) {
	select {
	case p.slots <- struct{}{}:
		go func() {
			defer func() { <-p.slots }()
			task()
		}()
	default:
		task()
	}
}

// Read reads one document. Its error is about this machine or the archive, never about what the publisher sent.
func (p *Pool) Read(ctx context.Context, doc *Document) error {
	body, err := doc.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	options := container.Options{Members: doc.Members, Span: doc.Span, TempDir: p.tempDir, Spawn: p.Go}
	// One sender's bytes must not decide how the others' are read.
	options.Plain = strings.HasSuffix(doc.Name, delivery.Extension)
	err = container.Walk(ctx, &watchedReader{body, abort}, options, func(found container.Member) {
		member := &Member{Path: found.Name, Name: doc.Name, Index: found.Index}
		if found.Name != "" {
			member.Name = path.Base(found.Name)
		}
		head, err := []byte(nil), found.Err
		if doc.Salvage {
			found.Body = salvaged{found.Body}
		}
		if err == nil {
			head, err = p.readMember(ctx, doc, member, found.Body)
		}
		if _, local := errors.AsType[*fs.PathError](err); local {
			abort(err)
		}
		if err != nil && ctx.Err() == nil {
			doc.Damaged(member, err, head)
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Divide returns spans that several processes can read apart, or nil. See container.Divide.
func (p *Pool) Divide(ctx context.Context, doc *Document, most int) ([]container.Span, error) {
	body, err := doc.Open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return container.Divide(ctx, body, container.Options{Members: doc.Members, TempDir: p.tempDir}, most)
}

var errWebPage = errors.New("this is a web page, not data: the publisher probably sent an error or a sign-in page (to read pages, set format to html)")

func (p *Pool) readMember(ctx context.Context, doc *Document, member *Member, body io.Reader) (head []byte, err error) {
	buffered := bufio.NewReaderSize(body, headBytes)
	head, err = buffered.Peek(headBytes)
	head = bytes.Clone(head)
	if err != nil && !errors.Is(err, io.EOF) {
		return head, err
	}
	if err := Vet(head, doc.Markup); err != nil {
		return head, err
	}

	var batches sync.WaitGroup
	var mu sync.Mutex
	var batchErr error
	emitted, firstBad := 0, 0
	input := format.Input{Body: buffered, Name: member.Name, Charset: doc.Charset, TempDir: p.tempDir}
	err = guard(func() error {
		return doc.Reader.Split(input, func(batch format.Batch) error {
			emitted++
			number := emitted
			batches.Add(1)
			p.Go(func() {
				defer batches.Done()
				if err := guard(func() error { return doc.Batch(member, batch) }); err != nil {
					mu.Lock()
					defer mu.Unlock()
					// The earliest error is reported, whatever the timing.
					if batchErr == nil || number < firstBad {
						batchErr, firstBad = err, number
					}
				}
			})
			return context.Cause(ctx)
		})
	})
	if err == nil {
		// A format may stop at a footer, before the container's checksum.
		_, err = io.Copy(io.Discard, buffered)
	}
	batches.Wait()
	if batchErr != nil {
		return head, batchErr
	}
	return head, err
}

// guard keeps a document that crashes a parser from stopping all the others.
func guard(task func() error) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			err = fmt.Errorf("the reader crashed on this file, which is a bug in Millrace: %v", crash)
		}
	}()
	return task()
}

// Vet refuses a file that starts as a web page does, unless its format expects markup.
func Vet(head []byte, markup bool) error {
	if !markup && IsWebPage(head) {
		return errWebPage
	}
	return nil
}

// IsWebPage reports whether a file that starts with head is HTML.
func IsWebPage(head []byte) bool {
	head = bytes.TrimLeft(head, "\ufeff \t\r\n")
	if !bytes.HasPrefix(head, []byte("<")) {
		return false
	}
	head = bytes.ToLower(head)
	for _, tag := range []string{"<!doctype html", "<html", "<head>", "<body", "<title>", "<h1>"} {
		if bytes.Contains(head, []byte(tag)) {
			return true
		}
	}
	return false
}

// watchedReader ends the whole reading when the source of the bytes fails.
type watchedReader struct {
	io.Reader
	abort context.CancelCauseFunc
}

func (r *watchedReader) Read(to []byte) (int, error) {
	n, err := r.Reader.Read(to)
	if err != nil && err != io.EOF {
		r.abort(err)
	}
	return n, err
}

// salvaged ends at its first error.
type salvaged struct{ io.Reader }

func (s salvaged) Read(to []byte) (int, error) {
	n, err := s.Reader.Read(to)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

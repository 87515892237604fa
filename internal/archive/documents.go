package archive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/millrace/millrace/internal/fetch"
)

// packBytes is the size at which a pack is closed.
const packBytes = 64 << 20

// Blob says where a document's bytes lie. A small one shares a pack; a large one is an object named by its hash.
type Blob struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	Pack   string `json:"pack,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Length int64  `json:"length,omitempty"`
}

func documentName(hash string) string { return "documents/" + hash[:2] + "/" + hash + streamSuffix }
func packName(id string) string       { return packsFolder + "/" + id + compressedSuffix }

// Writer stores documents. It is safe for concurrent use.
type Writer struct {
	archive *Archive
	// nextPack gives each pack its ID.
	nextPack func() string

	mu       sync.Mutex
	pack     Upload
	packID   string
	packSize int64
	// broken lasts, because documents that were already accepted lay in the pack that failed.
	broken error
}

// NewWriter returns a Writer. No manifest may name its blobs before Flush.
func (a *Archive) NewWriter() *Writer {
	return &Writer{archive: a, nextPack: func() string { return strings.ToLower(rand.Text()) }}
}

// Put stores body, unless it equals previous. A failure to read body is a *fetch.BodyError.
func (w *Writer) Put(ctx context.Context, body io.Reader, previous Blob) (Blob, error) {
	in := &intake{ctx: ctx, body: body, hash: sha256.New()}
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	size, _ := io.ReadFull(in, b.plain) // intake keeps the error.
	if err := in.failure(); err != nil {
		return Blob{}, err
	}
	if size < blockBytes {
		blob := in.blob()
		if blob.SHA256 == previous.SHA256 {
			return previous, nil
		}
		b.packed = compress(b.packed[:0], b.plain[:size])
		return w.addToPack(ctx, blob, b.packed)
	}

	upload, err := w.archive.create(ctx)
	if err != nil {
		return Blob{}, writeError(err)
	}
	defer upload.Discard()
	err = writeStream(upload, io.MultiReader(bytes.NewReader(b.plain), in))
	if err = cmp.Or(in.failure(), writeError(err)); err != nil {
		return Blob{}, err
	}
	blob := in.blob()
	if blob.SHA256 == previous.SHA256 {
		return previous, nil
	}
	return blob, writeError(allowExisting(upload.Commit(documentName(blob.SHA256))))
}

// intake hashes a body as it is read. Its error lasts, and a cut download's is never taken for a clean end.
type intake struct {
	ctx  context.Context
	body io.Reader
	hash hash.Hash
	size int64
	err  error
}

func (in *intake) Read(to []byte) (n int, err error) {
	if in.err != nil {
		return 0, in.err
	}
	n, err = in.body.Read(to)
	in.hash.Write(to[:n])
	in.size += int64(n)
	if in.err = cmp.Or(in.ctx.Err(), err); err != nil && err != io.EOF {
		in.err = &fetch.BodyError{Err: err}
	}
	return n, in.err
}

func (in *intake) failure() error {
	if in.err == io.EOF { //nolint:errorlint // A wrapped EOF is a cut connection.
		return nil
	}
	return in.err
}

func (in *intake) blob() Blob {
	return Blob{SHA256: hex.EncodeToString(in.hash.Sum(nil)), Size: in.size}
}

func (w *Writer) addToPack(ctx context.Context, blob Blob, packed []byte) (Blob, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broken == nil && w.pack == nil {
		// An interrupted fetch still keeps what it has, so the pack outlives the context.
		w.pack, w.broken = w.archive.create(context.WithoutCancel(ctx))
		w.packID, w.packSize = w.nextPack(), 0
	}
	if w.broken == nil {
		_, w.broken = w.pack.Write(packed)
	}
	blob.Pack, blob.Offset, blob.Length = w.packID, w.packSize, int64(len(packed))
	if w.packSize += blob.Length; w.packSize >= packBytes {
		w.closePack()
	}
	return blob, writeError(w.broken)
}

func (w *Writer) closePack() {
	if w.pack == nil {
		return
	}
	if w.broken == nil {
		w.broken = w.pack.Commit(packName(w.packID))
	}
	w.pack.Discard()
	w.pack = nil
}

// Flush makes every blob that Put has returned durable and readable.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closePack()
	return writeError(w.broken)
}

// Abandon gives up the blobs that are not yet durable.
func (w *Writer) Abandon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken = context.Canceled
	w.closePack()
}

func (a *Archive) readStored(ctx context.Context, blob Blob) (io.ReadCloser, error) {
	if blob.Pack != "" {
		data, err := a.readPacked(ctx, blob)
		if err != nil {
			return nil, damaged(blob, err)
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	object, err := a.store.Open(ctx, documentName(blob.SHA256), 0, -1)
	if err != nil {
		return nil, damaged(blob, err)
	}
	return &documentReader{blob: blob, object: object, plain: s2.NewReader(object, s2.ReaderMaxBlockSize(blockBytes))}, nil
}

func (a *Archive) readPacked(ctx context.Context, blob Blob) ([]byte, error) {
	pack, err := a.open(ctx, packName(blob.Pack), blob.Offset, blob.Length)
	if err != nil {
		return nil, err
	}
	defer pack.Close()
	packed := make([]byte, blob.Length)
	if _, err := io.ReadFull(pack, packed); err != nil {
		return nil, err
	}
	data, err := decoder().DecodeAll(packed, make([]byte, 0, blob.Size))
	if err == nil && int64(len(data)) != blob.Size {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

// DamageError means that the archive cannot give a document back. It is never the publisher's fault.
type DamageError struct {
	SHA256 string
	Err    error
}

func (e *DamageError) Error() string {
	if errors.Is(e.Err, ErrDropped) {
		return fmt.Sprintf("the archive no longer has document %s: %v", e.SHA256, e.Err)
	}
	if _, ok := errors.AsType[UnreachableError](e.Err); ok {
		return fmt.Sprintf("the archive cannot give document %s just now: %v", e.SHA256, e.Err)
	}
	return fmt.Sprintf("the archive cannot give document %s: %v; restore it from a backup", e.SHA256, e.Err)
}

func (e *DamageError) Unwrap() error { return e.Err }

func damaged(blob Blob, err error) error { return &DamageError{blob.SHA256, err} }

type documentReader struct {
	blob   Blob
	object io.Closer
	plain  *s2.Reader
	size   int64
}

func (r *documentReader) Read(to []byte) (int, error) {
	n, err := r.plain.Read(to)
	r.size += int64(n)
	// Each block has a checksum, which cannot show that a whole block is missing.
	if errors.Is(err, io.EOF) && r.size != r.blob.Size {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(r.blob, err)
	}
	return n, err
}

func (r *documentReader) Close() error { return r.object.Close() }

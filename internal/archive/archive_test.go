package archive

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/millrace/millrace/internal/fetch"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (a *Archive, dir string) {
	t.Helper()
	dir = t.TempDir()
	a, err := Open(t.Context(), dir)
	must(t, err)
	return a, dir
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func readAll(t *testing.T, a *Archive, blob Blob) ([]byte, error) {
	body, err := a.Read(t.Context(), blob)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

func TestDocumentsComeBackWhole(t *testing.T) {
	a, _ := open(t)
	w := a.NewWriter()
	blobs := map[int]Blob{}
	for _, size := range []int{0, 1, blockBytes - 1, blockBytes, 2*blockBytes + 1} {
		blob, err := w.Put(t.Context(), bytes.NewReader(noise(size)), Blob{})
		must(t, err)
		if again, err := w.Put(t.Context(), bytes.NewReader(noise(size)), blob); err != nil || again != blob {
			t.Errorf("%d bytes were stored again: %v, %v", size, again, err)
		}
		blobs[size] = blob
	}
	must(t, w.Flush())
	for size, blob := range blobs {
		data, err := readAll(t, a, blob)
		if err != nil || !bytes.Equal(data, noise(size)) || blob.SHA256 != fmt.Sprintf("%x", sha256.Sum256(data)) {
			t.Errorf("%d bytes came back as %d, %v", size, len(data), err)
		}
	}
}

func TestCutDownloadIsNotKept(t *testing.T) {
	a, dir := open(t)
	for _, size := range []int{10, blockBytes + 10} {
		_, err := a.NewWriter().Put(t.Context(), io.MultiReader(bytes.NewReader(noise(size)), iotest.ErrReader(io.ErrUnexpectedEOF)), Blob{})
		if _, ok := errors.AsType[*fetch.BodyError](err); !ok {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
	if kept, _ := filepath.Glob(filepath.Join(dir, "*", "*")); len(kept) > 0 {
		t.Errorf("kept %v", kept)
	}
}

func TestMissingBlockIsDamage(t *testing.T) {
	a, dir := open(t)
	blob, err := a.NewWriter().Put(t.Context(), bytes.NewReader(noise(blockBytes+1)), Blob{})
	must(t, err)
	var short bytes.Buffer
	must(t, writeStream(&short, bytes.NewReader(noise(blockBytes))))
	must(t, os.WriteFile(filepath.Join(dir, documentName(blob.SHA256)), short.Bytes(), 0o644))
	_, err = readAll(t, a, blob)
	if _, ok := errors.AsType[*DamageError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestNumbersAreTakenOnceAndLeaveNoGap(t *testing.T) {
	a, _ := open(t)
	must(t, a.PutRun(t.Context(), "d", &Run{Number: 1, ID: "first"}))
	if err := a.PutRun(t.Context(), "d", &Run{Number: 1, ID: "second"}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	if log, err := a.Log(t.Context(), "d", nil); err != nil || len(log) != 1 || log[0].ID != "first" {
		t.Errorf("got %v, %v", log, err)
	}
	must(t, a.PutRun(t.Context(), "d", &Run{Number: 3}))
	if _, err := a.Log(t.Context(), "d", nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing run gave %v", err)
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	_, dir := open(t)
	must(t, os.WriteFile(filepath.Join(dir, markerName), fmt.Appendf(nil, `{"format": %d}`, FormatVersion+1), 0o644))
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

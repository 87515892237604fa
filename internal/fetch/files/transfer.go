package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
)

// wholeFile reaches io.EOF only if all the bytes of one version have passed.
type wholeFile struct {
	file *file
	body io.Reader
	end  func() error
	// opened is how much had been read when body was opened.
	read, opened int64
	err          error
}

func (w *wholeFile) open() error {
	body, err := w.file.from.Open(w.file.name, w.read)
	if err == nil {
		w.body, w.end, w.opened = body, sync.OnceValue(body.Close), w.read
	}
	return err
}

// resume goes on with a cut transfer, if it had moved on and the file is sure to be the same.
func (w *wholeFile) resume() bool {
	if state := w.file.state; state.weak || w.read == w.opened || w.read >= state.size || errors.Is(w.err, errChanged) {
		return false
	}
	_ = w.end()
	return w.file.check() == nil && w.open() == nil
}

func (w *wholeFile) Read(p []byte) (n int, err error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err = w.body.Read(p)
	w.read += int64(n)
	if errors.Is(err, io.EOF) {
		w.err = cmp.Or(w.verify(), io.EOF)
	} else if err != nil {
		w.err = cut(err)
	}
	if isTransient(w.err) && w.resume() {
		w.err = nil
	}
	return n, w.err
}

func (w *wholeFile) verify() error {
	if err := w.end(); err != nil {
		return cut(err)
	}
	if err := w.file.check(); errors.Is(err, errChanged) {
		return err
	} else if err != nil {
		return cut(err)
	}
	if size := w.file.state.size; size > 0 && w.read != size {
		return cut(fmt.Errorf("got %d of %d bytes", w.read, size))
	}
	return nil
}

// cut does not wrap its cause, lest a reader take a connection's EOF for the file's.
func cut(cause error) error {
	return transient{errors.New("the file could not be read to its end: " + reason(cause))}
}

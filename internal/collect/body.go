package collect

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/millrace/millrace/internal/web"
)

const (
	maxSent     = 4 << 20
	maxInflated = 32 << 20
	// maxPooled keeps one large request from holding its memory for good.
	maxPooled = 1 << 20
)

var (
	buffers   = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	inflaters = sync.Pool{New: func() any { return new(gzip.Reader) }}
	// inflating bounds the memory that small requests can make the process take at once.
	inflating = make(chan struct{}, runtime.GOMAXPROCS(0))
)

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxPooled {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// readBody knows gzip by its first bytes, since a closing page cannot set headers.
func readBody(r *http.Request) (*bytes.Buffer, error) {
	sent := buffers.Get().(*bytes.Buffer)
	if _, err := sent.ReadFrom(r.Body); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, err
		}
		// A client drops what gets a 400, and this body may well come whole the next time.
		return nil, errUnavailable
	}
	encoding := strings.ToLower(r.Header.Get("Content-Encoding"))
	switch {
	case sent.Len() == 0:
		return sent, nil
	case bytes.HasPrefix(sent.Bytes(), []byte("\x1f\x8b")), encoding == "gzip", encoding == "x-gzip":
		defer recycle(sent)
		return inflate(sent)
	case encoding != "" && encoding != "identity":
		return nil, web.Errorf(http.StatusBadRequest, "The body cannot be inflated: send it plain or as gzip, not as %q.", encoding)
	}
	return sent, nil
}

func inflate(sent io.Reader) (*bytes.Buffer, error) {
	inflating <- struct{}{}
	defer func() { <-inflating }()
	inflater := inflaters.Get().(*gzip.Reader)
	defer inflaters.Put(inflater)
	plain := buffers.Get().(*bytes.Buffer)
	err := inflater.Reset(sent)
	if err == nil {
		_, err = plain.ReadFrom(io.LimitReader(inflater, maxInflated+1))
	}
	switch {
	case err != nil:
		return nil, web.Errorf(http.StatusBadRequest, "The body cannot be inflated: %v.", err)
	case plain.Len() > maxInflated:
		return nil, web.Errorf(http.StatusRequestEntityTooLarge, "The request inflates to more than the limit of %d bytes: send fewer events at a time.", maxInflated)
	}
	return plain, nil
}

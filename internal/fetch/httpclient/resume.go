package httpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/httptime"
)

var errNotResumed = errors.New("the server does not send the rest of the same file")

// download is a body that asks for its own remainder when it is cut.
type download struct {
	ctx       context.Context
	client    *Client
	request   Request
	first     http.Header
	validator string
	body      io.ReadCloser
	offset    int64
	size      int64 // -1 if unknown
	fruitless int   // attempts since the last byte
	failure   error
}

// resumable returns the answer's body, able to resume if its bytes are sure to be the same next time.
func (c *Client) resumable(ctx context.Context, request Request, answer *http.Response) io.ReadCloser {
	if answer.StatusCode != http.StatusOK || answer.Request.Method != http.MethodGet ||
		answer.Uncompressed || answer.Header.Get("Accept-Ranges") == "none" {
		return answer.Body
	}
	validator := strongValidator(answer.Header)
	if validator == "" {
		return answer.Body
	}
	return &download{ctx: ctx, client: c, request: request, first: answer.Header, validator: validator, body: answer.Body, size: answer.ContentLength}
}

// strongValidator returns what RFC 9110 allows in If-Range, if there is any.
func strongValidator(header http.Header) string {
	if etag := header.Get("ETag"); strings.HasPrefix(etag, `"`) {
		return etag
	} else if etag != "" {
		return ""
	}
	return settledDate(header)
}

// settledDate returns Last-Modified, unless the file was served in the second it was written, and could change again under that date.
func settledDate(header http.Header) string {
	modified := header.Get("Last-Modified")
	if at, err := http.ParseTime(modified); err != nil || httptime.ServerNow(header).Sub(at) < time.Second {
		return ""
	}
	return modified
}

func (d *download) Read(p []byte) (int, error) {
	for d.failure == nil {
		n, err := d.body.Read(p)
		if d.offset += int64(n); n > 0 {
			d.fruitless = 0
		}
		if errors.Is(err, io.EOF) && d.offset < d.size {
			err = Transient(errors.New("the answer was cut short: the server sent only a part"))
		}
		if !IsTransient(err) {
			return n, err
		}
		if !d.resume() {
			d.failure = err
		}
		if n > 0 {
			return n, nil
		}
	}
	return 0, d.failure
}

func (d *download) Close() error { return d.body.Close() }

func (d *download) resume() bool {
	_ = d.body.Close()
	for d.offset > 0 && d.fruitless < maxAttempts-1 && sleep(d.ctx, d.client.backoff<<d.fruitless) == nil {
		d.fruitless++
		if err := d.askForRest(); !IsTransient(err) || isTimeout(err) {
			return err == nil
		}
	}
	return false
}

func (d *download) askForRest() error {
	request := d.request
	request.Known, request.Header = Version{}, request.Header.Clone()
	if request.Header == nil {
		request.Header = http.Header{}
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	request.Header.Set("If-Range", d.validator)
	answer, err := d.client.send(d.ctx, request)
	if err != nil {
		return err
	}
	size, continues := d.continuedBy(answer)
	if continues {
		d.body, d.size = answer.Body, size
		return nil
	}
	_ = answer.Body.Close()
	if answer.StatusCode >= http.StatusBadRequest {
		return d.client.refusal(request.URL, answer)
	}
	return errNotResumed
}

// continuedBy compares the validator itself, since some servers honour Range and ignore If-Range.
func (d *download) continuedBy(answer *http.Response) (size int64, ok bool) {
	var from, to int64
	_, err := fmt.Sscanf(answer.Header.Get("Content-Range"), "bytes %d-%d/%d", &from, &to, &size)
	return size, err == nil && answer.StatusCode == http.StatusPartialContent && from == d.offset && (d.size < 0 || size == d.size) &&
		strongValidator(answer.Header) == d.validator && answer.Header.Get("Content-Encoding") == d.first.Get("Content-Encoding")
}

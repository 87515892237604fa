package httpclient

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/millrace/millrace/internal/httptime"
)

type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// Transient marks an error that another attempt may not meet, such as an error page served with status 200.
func Transient(err error) error { return transientError{err} }

// IsTransient reports whether another attempt may not meet the error.
func IsTransient(err error) bool {
	_, transient := errors.AsType[transientError](err)
	return transient
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, errStalled)
}

// StatusError is an answer that holds no document.
type StatusError int

func (e StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", int(e), http.StatusText(int(e))))
}

// IsNotFound reports whether the server has answered 404.
func IsNotFound(err error) bool { return errors.Is(err, StatusError(http.StatusNotFound)) }

func (e StatusError) mayPass() bool {
	return e >= 500 || e == http.StatusTooManyRequests || e == http.StatusRequestTimeout || e == http.StatusAccepted
}

// refusal describes an answer that holds no document, and passes any plea for patience on to the limiter.
func (c *Client) refusal(target *url.URL, answer *http.Response) error {
	err := StatusError(answer.StatusCode)
	if !err.mayPass() {
		return err
	}
	pause := httptime.RetryAfter(answer.Header)
	c.limiter.Report(target.Host, answer.StatusCode, pause)
	if tooLong := checkPause(pause); tooLong != nil {
		return fmt.Errorf("%w: %w", err, tooLong)
	}
	return Transient(err)
}

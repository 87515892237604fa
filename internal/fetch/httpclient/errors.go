package httpclient

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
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
	pause := RetryAfter(answer.Header)
	c.limiter.Report(target.Host, answer.StatusCode, pause)
	if tooLong := checkPause(pause); tooLong != nil {
		return fmt.Errorf("%w: %w", err, tooLong)
	}
	return Transient(err)
}

// RetryAfter returns the pause that an answer asks for, in seconds or as a date. It is 0 or less if there is none.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	// Out of range, ParseUint gives the largest value, which is over the limit as it should be.
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if until, err := http.ParseTime(value); err == nil {
		return until.Sub(serverTime(header))
	}
	return 0
}

// serverTime is the time by the server's clock, which may be far from ours.
func serverTime(header http.Header) time.Time {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

// Package httptime reads the times in a server's answer.
package httptime

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns the pause that an answer asks for, in seconds or as a date. It is 0 or less if there is none.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	// Out of range, ParseUint gives the largest value, which is over any limit as it should be.
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if until, err := http.ParseTime(value); err == nil {
		return until.Sub(ServerNow(header))
	}
	return 0
}

// ServerNow is the time by the server's clock, which may be far from ours.
func ServerNow(header http.Header) time.Time {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

package httpclient

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// politeInterval spaces requests when no rate is given.
const politeInterval = time.Second / 2

// Rate is the most requests to send to one host. The zero value is the polite default.
type Rate struct {
	text     string
	interval time.Duration
}

// UnmarshalText reads "5/s", "120/m", "1000/h" or "unlimited".
func (r *Rate) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if written == "unlimited" {
		*r = Rate{text: written}
		return nil
	}
	number, unit, _ := strings.Cut(written, "/")
	period := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}[unit]
	count, err := strconv.ParseFloat(number, 64)
	if usable := err == nil && period > 0 && count >= 0.001; !usable {
		return fmt.Errorf("%q is not a rate; write it as 5/s, 120/m, 1000/h or unlimited", text)
	}
	*r = Rate{text: written, interval: time.Duration(float64(period) / count)}
	return nil
}

// MarshalText returns the rate as it is written.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.text), nil }

func (r Rate) spacing() time.Duration {
	if r.text == "" {
		return politeInterval
	}
	return r.interval
}

// Unlimited reports whether requests follow each other without a pause.
func (r Rate) Unlimited() bool { return r.spacing() == 0 }

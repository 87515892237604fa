// Package segment speaks Segment's HTTP Tracking API, and turns its messages into events.
package segment

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/collect"
	"github.com/millrace/millrace/internal/web"
)

const (
	// maxBody is eight times Segment's own limit. It is low because the body is parsed before its key is known.
	maxBody = 4 << 20
	// maxEvents is in bytes too. Each message gets a copy of its batch's context, so a small request can grow a lot.
	maxEvents = 32 << 20
)

// Routes adds Segment's endpoints. The one-letter paths are those of its browser and mobile SDKs.
func Routes(mux *web.Mux, collector *collect.Collector) {
	collector.Settings(mux, "/v1/projects/{key}/settings", settings)
	for call, paths := range map[string][]string{
		"":         {"batch", "b", "import", "import/"},
		"track":    {"track", "t"},
		"identify": {"identify", "i"},
		"page":     {"page", "p"},
		"screen":   {"screen", "s"},
		"group":    {"group", "g"},
		"alias":    {"alias", "a"},
	} {
		for _, path := range paths {
			collector.Handle(mux, "/v1/"+path, collect.Protocol{
				Status: http.StatusOK, Answer: map[string]bool{"success": true},
				Decode: func(r *http.Request, body []byte) (string, []byte, error) {
					key, _, _ := r.BasicAuth()
					isRetry := cmp.Or(r.Header.Get("X-Retry-Count"), "0") != "0"
					return delivery{call: call, receivedAt: time.Now(), isRetry: isRetry}.decode(key, body)
				},
			})
		}
	}
}

// settings stands in for Segment's CDN, which the browser and mobile SDKs ask first. Without an apiHost they send to Segment.
func settings(r *http.Request, key string) any {
	return map[string]any{
		"integrations": map[string]any{"Segment.io": map[string]string{"apiKey": key, "apiHost": r.Host + "/v1"}},
		// This turns off the SDKs' reports on themselves.
		"metrics": map[string]int{"sampleRate": 0},
	}
}

// decode returns the write key, which is in the body unless it is given, and the events as JSON lines.
func (d delivery) decode(key string, body []byte) (string, []byte, error) {
	if len(body) > maxBody {
		return "", nil, web.Errorf(http.StatusRequestEntityTooLarge, "The request inflates to more than the limit of %d bytes: send fewer messages at a time.", maxBody)
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	request := objectOf(body)
	key = cmp.Or(key, request.text("writeKey"))
	if request == nil && key == "" {
		return "", nil, web.Errorf(http.StatusBadRequest, "The body is not a JSON object, so it has no writeKey.")
	} else if request == nil {
		return key, appendLine(nil, unreadable(key, body)), nil
	}
	var messages []json.RawMessage
	if d.call != "" || json.Unmarshal(request["batch"], &messages) != nil || messages == nil {
		return key, appendLine(nil, d.event(body)), nil
	}
	if key == "" && len(messages) > 0 {
		key = objectOf(messages[0]).text("writeKey")
	}
	copied := len(messages) * (len(body) - len(request["batch"]))
	delete(request, "batch")
	delete(request, "writeKey")
	d.shared = request
	var lines []byte
	for _, message := range messages {
		if lines = appendLine(lines, d.event(message)); max(len(lines), copied) > maxEvents {
			return "", nil, web.Errorf(http.StatusRequestEntityTooLarge,
				"With the batch's context in each, the messages pass the limit of %d bytes: send fewer at a time.", maxEvents)
		}
	}
	return key, lines, nil
}

// unreadable keeps a body that is no JSON object, without its key, as text or else in base64.
func unreadable(key string, body []byte) event {
	body = bytes.ReplaceAll(body, []byte(key), []byte("[write key]"))
	if utf8.Valid(body) {
		return event{ID: rand.Text(), Segment: string(body)}
	}
	return event{ID: rand.Text(), Segment: body}
}

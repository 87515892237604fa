package segment

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"strings"
	"time"
)

// skewTolerance is how far sentAt may be from the time of arrival before the sender's clock is doubted.
// Below it the difference is mostly the journey, and correcting would only blur good timestamps.
const skewTolerance = time.Minute

// object keeps each value as it was written, so that no number passes through a float.
type object map[string]json.RawMessage

// objectOf returns nil for anything but a JSON object.
func objectOf(value []byte) object {
	var members object
	if json.Unmarshal(value, &members) != nil {
		return nil
	}
	return members
}

// text is the first of the named members that is a number or a string with something in it.
func (o object) text(names ...string) string {
	for _, name := range names {
		var text string
		if value := o[name]; len(value) > 0 && (value[0] == '-' || '0' <= value[0] && value[0] <= '9') {
			return string(value)
		} else if json.Unmarshal(value, &text) == nil && text != "" {
			return text
		}
	}
	return ""
}

func (o object) has(name string) bool { return o[name] != nil && string(o[name]) != "null" }

// event leaves out what a malformed message lacks, so that validation keeps it as a failure.
type event struct {
	ID        string          `json:"id"`
	Subject   string          `json:"subject,omitempty"`
	Verb      string          `json:"verb,omitempty"`
	Object    string          `json:"object,omitempty"`
	EmittedAt any             `json:"emitted_at,omitempty"`
	Service   string          `json:"service,omitempty"`
	Version   string          `json:"version,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
	// Segment is the rest of the message.
	Segment any `json:"segment"`
}

// calls gives for each type of message the member that holds its data, and the one that names its object.
var calls = map[string]struct{ data, object string }{
	"track":    {"properties", ""},
	"page":     {"properties", "name"},
	"screen":   {"properties", "name"},
	"identify": {"traits", ""},
	"group":    {"traits", "groupId"},
	"alias":    {"", "previousId"},
}

// delivery is what the messages of one request share.
type delivery struct {
	// call is the type of a message that states none.
	call string
	// shared is a batch's members, other than its messages.
	shared     object
	receivedAt time.Time
	isRetry    bool
}

func (d delivery) event(raw json.RawMessage) event {
	message := objectOf(raw)
	if message == nil {
		return event{ID: rand.Text(), Segment: raw}
	}
	delete(message, "writeKey")
	e := event{ID: cmp.Or(message.text("messageId"), rand.Text()), Subject: message.text("userId", "anonymousId"), Segment: message}
	d.share(message)
	context := objectOf(message["context"])
	library := objectOf(context["library"]).text("name")
	e.EmittedAt = d.emittedAt(message, library)
	e.Service = cmp.Or(objectOf(context["app"]).text("name"), library)
	e.Version = objectOf(context["protocols"]).text("event_version")

	kind := cmp.Or(message.text("type"), d.call)
	call, known := calls[kind]
	if !known {
		return e
	}
	e.Verb, e.Object = kind, kind
	if call.object != "" {
		e.Object = message.text(call.object)
	}
	switch kind {
	case "track":
		e.Verb = message.text("event")
	case "page", "screen":
		e.Object = cmp.Or(e.Object, objectOf(message["properties"]).text("path", "url"), kind)
	}
	if call.data != "" && message.has(call.data) {
		e.Data = message[call.data]
		delete(message, call.data)
	}
	return e
}

// share gives a message what its batch says. As in Segment, context and integrations are merged and the message's
// own win. The rest is kept under "batch".
func (d delivery) share(message object) {
	apart := object{}
	for name, value := range d.shared {
		switch name {
		case "context", "integrations", "sentAt":
			if !message.has(name) {
				message[name] = value
				continue
			}
			if merged, own := objectOf(value), objectOf(message[name]); merged != nil && own != nil {
				maps.Copy(merged, own)
				message[name] = bytes.TrimSpace(appendLine(nil, merged))
				continue
			}
		}
		apart[name] = value
	}
	if len(apart) > 0 && !message.has("batch") {
		message["batch"] = bytes.TrimSpace(appendLine(nil, apart))
	}
}

// emittedAt is Segment's timestamp: receivedAt - (sentAt - originalTimestamp).
func (d delivery) emittedAt(message object, library string) any {
	name := "timestamp"
	if !message.has(name) {
		name = "originalTimestamp"
	}
	if !message.has(name) {
		return d.receivedAt.UTC()
	}
	stated, ok := parseTime(message.text(name))
	if !ok {
		return message[name]
	}
	sent, ok := parseTime(cmp.Or(d.shared.text("sentAt"), message.text("sentAt")))
	// A message with both timestamps has been corrected already.
	corrected := message.has("timestamp") && message.has("originalTimestamp")
	if skew := d.receivedAt.Sub(sent); ok && !corrected && (skew < -skewTolerance || skew > skewTolerance && d.justStamped(library)) {
		stated = d.receivedAt.Add(stated.Sub(sent))
	}
	return stated.UTC().Format(time.RFC3339Nano)
}

// justStamped reports whether sentAt is when this very request left. If not, an old one may mean a wait, not a slow clock.
func (d delivery) justStamped(library string) bool {
	switch strings.ToLower(library) {
	case "analytics.js":
		return true
	case "analytics-swift", "analytics-kotlin", "analytics-csharp", "analytics-go":
		// These stamp a batch once, and send it as it is when a device is online again or an outage is over.
		return false
	}
	return !d.isRetry
}

// parseTime reads the forms of ISO 8601 that SDKs write. A time without a zone is in UTC.
func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-1-2T15:04:05Z07:00", "2006-1-2T15:04:05Z0700", "2006-1-2T15:04:05", time.DateOnly} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// appendLine adds a value as one line of JSON.
func appendLine(lines []byte, value any) []byte {
	buffer := bytes.NewBuffer(lines)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Every value here was decoded from JSON, or is text.
	return buffer.Bytes()
}

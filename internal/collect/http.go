package collect

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/web"
)

// retryAfter is in seconds.
const retryAfter = "2"

// Protocol is another way to send events, which shares the limits, gzip, CORS and refusals of /v1/events.
type Protocol struct {
	// Decode finds the write key, and turns the inflated body into JSON lines. Its errors come from web.Errorf.
	Decode func(r *http.Request, body []byte) (key string, events []byte, err error)
	// Status and Answer, which is JSON, acknowledge a request.
	Status int
	Answer any
}

// Routes adds /v1/events.
func (c *Collector) Routes(mux *web.Mux) {
	c.Handle(mux, "/v1/events", Protocol{
		Status: http.StatusAccepted, Answer: map[string]bool{"accepted": true},
		Decode: func(r *http.Request, body []byte) (string, []byte, error) { return keyOf(r), body, nil },
	})
}

// Handle adds a path that speaks a protocol.
func (c *Collector) Handle(mux *web.Mux, path string, protocol Protocol) {
	mux.Intake(path, maxSent, func(w http.ResponseWriter, r *http.Request) error {
		if err := c.allowOrigin(w, r); err != nil {
			return err
		}
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", "POST")
			// SDKs add headers of their own, such as a count of retries.
			w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
			w.Header().Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
			return nil
		}
		switch err := c.receive(r, protocol); {
		case errors.Is(err, errKey):
			w.Header().Set("WWW-Authenticate", "Bearer")
			return web.Errorf(http.StatusUnauthorized, "%w", err)
		case errors.Is(err, errUnavailable):
			// As an error it would be logged for every request.
			w.Header().Set("Retry-After", retryAfter)
			return web.JSON(w, http.StatusServiceUnavailable, map[string]string{"error": err.Error()})
		case err != nil:
			return err
		}
		return web.JSON(w, protocol.Status, protocol.Answer)
	})
}

// Settings adds a path at which a sender asks how to send. Its {key} must be a write key. The answer is JSON.
func (c *Collector) Settings(mux *web.Mux, path string, answer func(r *http.Request, key string) any) {
	mux.Open("GET "+path, func(w http.ResponseWriter, r *http.Request) error {
		if err := c.allowOrigin(w, r); err != nil {
			return err
		}
		key := r.PathValue("key")
		if _, err := c.find(key); err != nil {
			return web.Errorf(http.StatusNotFound, "No source has this write key.")
		}
		return web.JSON(w, http.StatusOK, answer(r, key))
	})
}

func (c *Collector) receive(r *http.Request, protocol Protocol) error {
	// A key in plain sight is checked before the body costs anything.
	if key := keyOf(r); key != "" {
		if _, err := c.find(key); err != nil {
			return err
		}
	}
	body, err := readBody(r)
	if err != nil {
		return err
	}
	defer recycle(body)
	key, events, err := protocol.Decode(r, body.Bytes())
	if err != nil {
		return err
	}
	source, err := c.find(key)
	if err != nil {
		return err
	}
	if origin := r.Header.Get("Origin"); origin != "" && !source.allows(origin) {
		return foreignError(origin)
	}
	return source.put(r.Context(), events)
}

func keyOf(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return r.URL.Query().Get("key")
}

// allowOrigin lets a page read the answer if any source lists its site: a preflight carries no key.
func (c *Collector) allowOrigin(w http.ResponseWriter, r *http.Request) error {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	if !slices.ContainsFunc(*c.sources.Load(), func(source receiver) bool { return source.allows(origin) }) {
		return foreignError(origin)
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
	w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
	w.Header().Set("Vary", "Origin")
	return nil
}

func foreignError(origin string) error {
	return web.Errorf(http.StatusForbidden, "Pages at %q may not send events here. If they should, list that site under the source's origins.", origin)
}

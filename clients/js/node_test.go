package js

import (
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/collect/collecttest"
	"github.com/millrace/millrace/internal/testenv"
)

func runScenario(t *testing.T, name, url string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), testenv.Require(t, "node"), "testdata/scenarios.js", name, url, collecttest.Key).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func distinct(events []string) int {
	ids := map[string]bool{}
	for _, event := range events {
		ids[gjson.Get(event, "id").Str] = true
	}
	return len(ids)
}

func TestNode(t *testing.T) {
	for _, c := range []struct {
		scenario string
		refusals int64
		events   int
		output   string
	}{
		{"deliver", 0, 1201, ""},
		{"forget", 0, 3, ""},
		{"exit", 0, 0, "millrace: dropped 3 events: the process ended first (no answer yet)\n"},
		{"wrongKey", 0, 0, ""},
		{"overflow", 0, 10, ""},
		{"unfit", 0, 2, ""},
		{"outage", 1000, 0, ""},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			t.Parallel()
			server := collecttest.Start(t)
			server.Refusals.Store(c.refusals)
			output := runScenario(t, c.scenario, server.URL)
			valid, invalid := server.Events()
			if output != c.output || len(valid) != c.events || distinct(valid) != c.events || len(invalid) > 0 {
				t.Errorf("got %d events, invalid %s, and the output %q", len(valid), invalid, output)
			}
			for _, event := range valid {
				if gjson.Get(event, "[service,data.big]").Raw != `["shop","700000000000000001"]` {
					t.Fatalf("got %s", event)
				}
			}
		})
	}
}

func TestNodeRetriesThroughAProxy(t *testing.T) {
	t.Parallel()
	server := collecttest.Start(t)
	var requests atomic.Int64
	var earliest atomic.Pointer[time.Time]
	runScenario(t, "deliver", collecttest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n := requests.Add(1); {
		case n == 1:
			earliest.Store(new(time.Now().Add(900 * time.Millisecond)))
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case time.Now().Before(*earliest.Load()):
			t.Error("the client did not wait for Retry-After")
		case n == 2:
			w.WriteHeader(http.StatusOK) // A sign-in page.
		case n == 3:
			server.Mux.ServeHTTP(lostAnswer{w}, r)
		case n == 4:
			w.WriteHeader(http.StatusBadRequest) // The collector never says so of a plain body.
		case r.ContentLength > 50_000:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		default:
			server.Mux.ServeHTTP(w, r)
		}
	})))
	if valid, _ := server.Events(); distinct(valid) != 1201 || len(valid) != 1701 || !strings.Contains(valid[0], "invoice:0") {
		t.Errorf("got %d events with %d IDs", len(valid), distinct(valid))
	}
}

type lostAnswer struct{ http.ResponseWriter }

func (w lostAnswer) WriteHeader(int) { w.ResponseWriter.WriteHeader(http.StatusBadGateway) }

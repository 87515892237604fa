package elastic

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/publish/target"
)

// scripted returns a writer whose server gives answer each request's IDs. One status is the whole request's if it is negative.
func scripted(t *testing.T, answer func(ids []string) []int) *writer {
	var mutex sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		var ids, verbs []string
		for decoder := json.NewDecoder(r.Body); decoder.More(); {
			var line map[string]map[string]string
			if err := decoder.Decode(&line); err != nil {
				t.Error(err)
				return
			}
			for verb, action := range line {
				ids, verbs = append(ids, action["_id"]), append(verbs, verb)
			}
		}
		var items []object
		for i, status := range answer(ids) {
			if status < 0 {
				w.WriteHeader(-status)
				return
			}
			item := object{"status": status}
			if status >= 400 && status != 404 {
				item["error"] = object{"type": "refused", "reason": ids[i]}
			}
			items = append(items, object{verbs[i]: item})
		}
		_ = json.NewEncoder(w).Encode(object{"errors": true, "items": items})
	}))
	t.Cleanup(server.Close)
	x := open(server.URL + "/x")
	x.firstPause = 10 * time.Microsecond
	return newWriter(x.client, "x", target.Layout{})
}

func TestItemsAreJudgedOneByOne(t *testing.T) {
	var requests []string
	answers := [][]int{{-503}, {201, 429, 400, 201, 404}, {429}, {200}}
	rejections, err := scripted(t, func(ids []string) []int {
		requests = append(requests, strings.Join(ids, ""))
		return answers[len(requests)-1]
	}).Send(t.Context(), changes("a", "{}", "b", "{}", "c", "{}", "d", "{}", "e", ""))
	must(t, err)
	if !slices.Equal(requests, []string{"abcde", "abcde", "b", "b"}) || !slices.Equal(rejections, []target.Rejection{{ID: "c", Reason: "refused: c"}}) {
		t.Errorf("sent %v, rejected %v", requests, rejections)
	}
}

func TestEachChangeIsMadeOnceOrRejected(t *testing.T) {
	for seed := range uint64(10) {
		random, made := rand.New(rand.NewPCG(seed, 0)), map[string]int{}
		w := scripted(t, func(ids []string) (statuses []int) {
			if len(ids) > 7 || slices.Contains(ids, "77") {
				return []int{-413}
			}
			for _, id := range ids {
				status := []int{201, 201, 429}[random.IntN(3)]
				if status == 201 {
					made[id]++
				}
				statuses = append(statuses, status)
			}
			return statuses
		})
		w.limit.Store(1000)
		var all []target.Change
		for i := range 100 {
			all = append(all, changes(fmt.Sprint(i), "{}")...)
		}
		rejections, err := w.Send(t.Context(), all)
		must(t, err)
		if len(rejections) != 1 || rejections[0].ID != "77" {
			t.Fatalf("seed %d: rejected %v", seed, rejections)
		}
		for _, change := range all {
			if change.ID != "77" && made[change.ID] != 1 {
				t.Fatalf("seed %d: %s was made %d times", seed, change.ID, made[change.ID])
			}
		}
	}
}

func TestTroubleIsNeverTakenForSuccess(t *testing.T) {
	for want, statuses := range map[string][]int{
		"429 Too Many": {429, 429}, "403 Forbidden": {201, 403}, "404 Not Found": {404, 201}, "does not answer as": {201},
		"check auth": {-401}, "redirects": {-302}, "does not answer as E": {-200},
	} {
		_, err := scripted(t, func([]string) []int { return statuses }).Send(t.Context(), changes("a", "{}", "b", "{}"))
		expectError(t, err, want)
	}
}

func TestRetryAfterLengthensAPause(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	err := open(server.URL+"/x").once(t.Context(), http.MethodGet, "x", "", nil, nil)
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		t.Fatal(err)
	}
	for asked, want := range map[time.Duration]time.Duration{refused.pause: 30 * time.Second, time.Hour: longestAskedPause} {
		if got := (&patient{backoff.NewExponentialBackOff(), asked}).NextBackOff(); got != want {
			t.Errorf("asked for %s, it pauses for %s", asked, got)
		}
	}
}

func TestCredentialsAreSentOverTLSAndNeverShown(t *testing.T) {
	var got string
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got = r.URL.Path + " " + r.Header.Get("Authorization")
		w.WriteHeader(http.StatusUnauthorized)
		_ = json.NewEncoder(w).Encode(object{"error": object{"type": "security_exception", "reason": got}})
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := &config.File{Content: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	address := server.URL + "/proxy/x/"
	for want, options := range map[string]Options{
		"Basic YW5uOnNlQHJldA==": {URL: strings.Replace(address, "//", "//ann:se%40ret@", 1)},
		"Basic Ym9iOnNlY3JldA==": {URL: address, Auth: &Auth{Basic: &Basic{User: "bob", Password: "secret"}}},
		"ApiKey aWQ6c2VjcmV0":    {URL: address, Auth: &Auth{APIKey: new("id:secret")}},
		"ApiKey ZW5jb2RlZA==":    {URL: address, Auth: &Auth{APIKey: new("ZW5jb2RlZA==")}},
		"Bearer secret":          {URL: address, Auth: &Auth{Token: new("secret\n")}},
	} {
		options.CAFile = ca
		must(t, options.Validate())
		_, err := New(&options, "test").Generation(t.Context())
		if got != "/proxy/x/_mapping "+want || err == nil || strings.Contains(err.Error(), strings.Fields(want)[1]) {
			t.Errorf("sent %q; want %q; error %v", got, want, err)
		}
	}
	_, err := open(address).Generation(t.Context())
	expectError(t, err, "set ca_file")
}

func TestMistakesInOptions(t *testing.T) {
	for _, text := range []string{
		"host:9200/x", "http://host:9200", "http://host/Filings", "http://host/a*", "http://host/a,b", "http://host/_all", "http://host/..",
		"http://host/x?y", "http://u:hunter2#@host/x", "{url: 'http://u:hunter2@host/x', auth: {token: t}}", "{url: 'http://host/x', auth: {api_key: ' '}}",
		"{url: 'http://host/x', auth: {token: }}", "{url: 'http://host/x', ca_file: options.go}",
	} {
		var file struct {
			To Options `json:"to"`
		}
		if err := config.Decode("x.yaml", []byte("to: "+text), &file, config.Env{Dir: "."}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzOnlyReservedNamesChange(f *testing.F) {
	f.Add(`{"a\\":"\"_id\":","_id" :{"_id":["_id"]},"b":"_source"}`)
	f.Fuzz(func(t *testing.T, body string) {
		out := appendBody(nil, []byte(body))
		var before, after map[string]json.RawMessage
		if json.Unmarshal([]byte(body), &before) != nil || strings.Contains(body, `\u`) || strings.Contains(body, `_"`) {
			return
		}
		must(t, json.Unmarshal(out, &after))
		for name, value := range before {
			if reserved[name] {
				name += "_"
			}
			if string(after[name]) != string(value) {
				t.Errorf("%s became %s", body, out)
			}
		}
	})
}

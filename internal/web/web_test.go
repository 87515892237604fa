package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const token = "k7Qm2xV9pLr4tW8z"

// store is away while it has an error.
type store struct {
	kept map[string]time.Time
	err  error
}

func (s *store) Add(_ context.Context, key string, expires time.Time) error {
	s.kept[key] = expires
	return s.err
}

func (s *store) Expiry(_ context.Context, key string) (time.Time, error) { return s.kept[key], s.err }

func (s *store) Remove(_ context.Context, key string) error {
	if s.err == nil {
		delete(s.kept, key)
	}
	return s.err
}

func testMux(options Options) *Mux {
	options.Redact = strings.NewReplacer("hush", "${KEY}").Replace
	m := NewMux(options)
	who := func(w http.ResponseWriter, r *http.Request) error {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			return err
		}
		_, err := fmt.Fprint(w, "operator=", IsOperator(r))
		return err
	}
	m.Operator("/private", who)
	m.Operator("GET /{$}", who)
	m.Operator("GET /api/private", who)
	m.Public("GET /search", who)
	m.Open("GET /healthz", who)
	m.Public("GET /fails", func(http.ResponseWriter, *http.Request) error { return errors.New("cannot reach hush with " + token) })
	m.Public("GET /panics", func(http.ResponseWriter, *http.Request) error { panic("hush") })
	return m
}

// ask sends a request such as "GET /path", with headers such as "Name: value".
func ask(m *Mux, line, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Host, r.RemoteAddr = "127.0.0.1:8470", "127.0.0.1:50000"
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); name {
		case "Host":
			r.Host = value
		case "HTTP/1.0":
			r.ProtoMinor = 0
		case "Transfer-Encoding":
			r.ContentLength = -1
		default:
			r.Header.Set(name, value)
		}
	}
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	return w
}

func expect(t *testing.T, w *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if got := w.Header().Get("Location") + w.Body.String(); w.Code != status || !strings.Contains(got, text) {
		t.Errorf("got %d %q, want %d with %q", w.Code, got, status, text)
	}
	if w.Header().Get("Content-Security-Policy") != contentPolicy || w.Header().Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("the headers are %v", w.Header())
	}
}

const (
	bearer  = "Authorization: Bearer " + token
	browser = "Accept: text/html"
)

func TestWithoutATokenOnlyTheLocalUserIsServed(t *testing.T) {
	m := testMux(Options{})
	for _, host := range []string{"127.0.0.1:8470", "LOCALHOST:9000", "[::1]:8470", "localhost."} {
		expect(t, ask(m, "POST /private", "", "Host: "+host), 200, "operator=true")
	}
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example:8470", ""} {
		expect(t, ask(m, "GET /private", "", "Host: "+host), 421, "--host")
	}
	for _, sign := range []string{"X-Forwarded-For: 192.0.2.1", "Forwarded: for=192.0.2.1", "Via: 1.1 p", "X-Real-IP: 192.0.2.1", "HTTP/1.0", "Host: 192.0.2.1"} {
		expect(t, ask(m, "GET /private", "", sign), 403, "MILLRACE_TOKEN")
	}
	for _, origin := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://127.0.0.1:9000"} {
		expect(t, ask(m, "POST /private", "", origin), 403, "another site")
	}
	expect(t, ask(m, "GET /api/nothing", ""), 404, `{"error":`)
	expect(t, ask(m, "DELETE /api/private", ""), 405, "takes GET")
}

func TestATokenGuardsAllButOpenRoutes(t *testing.T) {
	public := false
	m := testMux(Options{Token: token, Hosts: []string{"Data.example"}, HasPublic: func() bool { return public }})
	expect(t, ask(m, "GET /healthz", ""), 200, "operator=false")
	for _, path := range []string{"/private", "/api/private", "/search", "/nothing"} {
		expect(t, ask(m, "GET "+path, ""), 401, "Bearer")
		expect(t, ask(m, "GET "+path, "", bearer+"x"), 401, "not this server's token")
	}
	expect(t, ask(m, "GET /private?a=1", "", browser), 303, "/signin?next=%2Fprivate%3Fa%3D1")
	expect(t, ask(m, "GET /private", "", bearer, "Host: data.example", "X-Forwarded-For: 192.0.2.1"), 200, "operator=true")
	expect(t, ask(m, "GET /private", "", bearer, "Host: other.example"), 421, "")

	public = true
	expect(t, ask(m, "GET /search", ""), 200, "operator=false")
	expect(t, ask(m, "GET /search", "", bearer), 200, "operator=true")
	expect(t, ask(m, "GET /private", ""), 401, "")
	expect(t, ask(m, "GET /", "", browser), 303, "/search")
}

func TestSigningInAndOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := &store{kept: map[string]time.Time{}}
		m, other := testMux(Options{Token: token, Sessions: shared}), testMux(Options{Token: token, Sessions: shared})
		signIn := func(token string, headers ...string) *httptest.ResponseRecorder {
			form := url.Values{"token": {token}, "next": {"/private"}}
			return ask(m, "POST /signin", form.Encode(), append(headers, "Content-Type: application/x-www-form-urlencoded")...)
		}
		session := func() string {
			w := signIn(token+"\n", "Origin: https://127.0.0.1:8470")
			expect(t, w, 303, "/private")
			c := w.Result().Cookies()[0]
			if !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteLaxMode || strings.Contains(c.Value, token) {
				t.Errorf("the cookie is %v", c)
			}
			return "Cookie: " + c.Name + "=" + c.Value
		}
		expect(t, signIn(""), 401, "not this server's token")
		expect(t, signIn(token, "Sec-Fetch-Site: cross-site"), 403, "")

		first, second := session(), session()
		expect(t, ask(m, "GET /private", "", first), 200, "operator=true")
		expect(t, ask(m, "GET /private", "", strings.Replace(first, "=", "=9", 1)), 401, "")
		expect(t, ask(other, "GET /private", "", first), 200, "")
		expect(t, ask(testMux(Options{Token: token + "2", Sessions: shared}), "GET /private", "", first), 401, "")
		expect(t, ask(m, "POST /signout", "", first), 303, "/signin")
		expect(t, ask(m, "GET /private", "", first), 401, "")
		expect(t, ask(other, "GET /private", "", first), 401, "")
		expect(t, ask(m, "GET /private", "", second), 200, "")

		shared.err = errors.New("away")
		expect(t, ask(m, "GET /private", "", first), 401, "")
		expect(t, ask(m, "POST /signout", "", second), 500, "away")
		expect(t, ask(m, "GET /private", "", second), 200, "")
		shared.err = nil

		link := SignInLink(token)
		expect(t, ask(m, "GET "+link, ""), 303, "/")
		expect(t, ask(m, "GET "+SignInLink(token+"2"), ""), 401, "expired")
		expect(t, ask(m, "GET "+strings.Replace(link, "=", "=9", 1), ""), 401, "expired")
		time.Sleep(linkTime + time.Second)
		expect(t, ask(m, "GET "+link, ""), 401, "expired")
		time.Sleep(sessionTime + time.Second)
		expect(t, ask(m, "GET /private", "", second), 401, "")
	})
}

func TestWrongTokensAreSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := testMux(Options{Token: token})
		for range freeAttempts {
			expect(t, ask(m, "GET /private", "", bearer+"x"), 401, "")
		}
		expect(t, ask(m, "GET /private", "", bearer), 429, "Wait")
		expect(t, ask(m, "GET /private", "", bearer, "X-Forwarded-For: 127.0.0.1, 192.0.2.1"), 200, "")
		time.Sleep(attemptEvery)
		expect(t, ask(m, "GET /private", "", bearer), 200, "")
	})
	stranger := &http.Request{RemoteAddr: "[2001:db8::7]:80", Header: http.Header{"X-Forwarded-For": {"192.0.2.1"}}}
	if got := clientOf(stranger); got != netip.MustParseAddr("2001:db8::") {
		t.Errorf("a stranger is counted as %v", got)
	}
}

func TestErrorsKeepSecretsAndDetail(t *testing.T) {
	var log strings.Builder
	m := testMux(Options{Token: token, HasPublic: func() bool { return true }, Log: func(f string, a ...any) { fmt.Fprintf(&log, f, a...) }})
	expect(t, ask(m, "GET /fails", "", bearer), 500, "cannot reach ${KEY} with ${MILLRACE_TOKEN}")
	expect(t, ask(m, "GET /fails", ""), 500, "Something went wrong")
	expect(t, ask(m, "GET /panics", "", bearer), 500, "a fault in Millrace")
	if got := log.String(); strings.Contains(got, "hush") || strings.Contains(got, token) || !strings.Contains(got, "panic: ${KEY}") {
		t.Errorf("the log is %q", got)
	}
}

func TestLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := testMux(Options{})
		expect(t, ask(m, "POST /private", strings.Repeat("x", maxBody)), 200, "")
		expect(t, ask(m, "POST /private", strings.Repeat("x", maxBody+1)), 413, "limit")
		expect(t, ask(m, "POST /private", strings.Repeat("x", maxBody+1), "Transfer-Encoding: chunked"), 413, "limit")
		m.Operator("GET /slow", func(_ http.ResponseWriter, r *http.Request) error {
			if r.URL.RawQuery == "stream" {
				Stream(r)
			}
			time.Sleep(2 * requestTime)
			return r.Context().Err()
		})
		expect(t, ask(m, "GET /slow", ""), 503, "too long")
		expect(t, ask(m, "GET /slow?stream", ""), 200, "")
	})
}

func TestADownloadThatFailsDoesNotLookWhole(t *testing.T) {
	m := NewMux(Options{})
	m.Operator("GET /", func(w http.ResponseWriter, r *http.Request) error {
		Stream(r)
		_, err := w.Write(make([]byte, 1<<16))
		return errors.Join(err, errors.New("the disk failed"))
	})
	server := httptest.NewServer(m)
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("reading ended with %v", err)
	}
}

func TestLocalPath(t *testing.T) {
	for _, foreign := range []string{"", "//other.example", `/\other.example`, "/\t/other.example", "https://other.example", "javascript:1"} {
		if got := LocalPath(foreign); got != "/" {
			t.Errorf("%q leads to %q", foreign, got)
		}
	}
}

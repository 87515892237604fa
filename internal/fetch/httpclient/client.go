// Package httpclient makes polite, patient requests to a publisher, and keeps credentials on their own origin.
package httpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/publicsuffix"
)

// Parallel is how many requests a fetcher should have under way at once.
const Parallel = 8

const (
	maxAttempts    = 4
	maxRedirects   = 10
	connectTimeout = 10 * time.Second
	stallTimeout   = time.Minute
)

// FirstBackoff is the pause after a first attempt, which then doubles. Tests shorten it.
var FirstBackoff = 200 * time.Millisecond

// Client serves one fetch of one source. It is safe for concurrent use.
type Client struct {
	start       *url.URL
	credentials *credentials // for the start URL's origin alone
	userAgent   string
	rate        Rate
	limiter     Limiter
	guard       *guard
	jar         http.CookieJar
	stall       time.Duration
	backoff     time.Duration
	obeysRobots bool
	hasCookies  atomic.Bool

	mu     sync.Mutex
	hosts  map[string]*host
	robots map[string]*robotsFile // by origin
}

// Request asks for one URL.
type Request struct {
	URL *url.URL
	// Referrer is the page that linked to URL, if any.
	Referrer *url.URL
	// Known makes the request conditional.
	Known Version
	// Method is GET if empty. Body is sent again on each attempt.
	Method      string
	Body        []byte
	ContentType string
	// Header adds to the source's headers. It does not follow a redirect to another origin.
	Header http.Header

	// incidental marks what is not a page or a document, and so is exempt from the rate and robots.txt.
	incidental bool
}

// New returns a client for the source that begins at start. Close it after the fetch.
func New(start string, options Options, version string) (*Client, error) {
	parsed, err := parseStart(start)
	if err != nil {
		return nil, err
	}
	jar, err := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	if err != nil {
		return nil, err
	}
	guard := newGuard(parsed.Hostname())
	credentials := newCredentials(parsed.User, options, guard)
	parsed.User = nil
	return &Client{
		start:       parsed,
		credentials: credentials,
		userAgent:   "Millrace/" + cmp.Or(version, "dev") + " (+https://github.com/millrace/millrace)",
		rate:        options.Rate,
		limiter:     processLimiter,
		guard:       guard,
		jar:         jar,
		stall:       stallTimeout,
		backoff:     FirstBackoff,
		hosts:       map[string]*host{},
		robots:      map[string]*robotsFile{},
	}, nil
}

// Start returns the start URL, without credentials.
func (c *Client) Start() *url.URL { return c.start }

// Close drops the open connections.
func (c *Client) Close() { c.guard.close() }

// Get hands a successful or not-modified response to handle. It starts over, a few times, after trouble
// that may pass: that includes an error from handle that wraps one from the body or from Transient.
func (c *Client) Get(ctx context.Context, request Request, handle func(*Response) error) error {
	return c.Retry(ctx, request.URL, func() error { return c.attempt(ctx, request, handle) })
}

// Retry repeats an attempt at target for as long as Get would.
func (c *Client) Retry(ctx context.Context, target *url.URL, try func() error) error {
	server := c.host(target)
	for attempt := 1; ; attempt++ {
		err := try()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !IsTransient(err) {
			server.record(nil)
			return err
		}
		// A timeout or a loop has cost much already, so it is tried once more only.
		costly := isTimeout(err) || errors.Is(err, errRedirectLoop)
		if attempt == maxAttempts || attempt > 1 && costly || server.troubled() {
			server.record(err)
			return err
		}
		if err := sleep(ctx, c.backoff<<(attempt-1)); err != nil {
			return err
		}
	}
}

var errRedirectLoop = fmt.Errorf("more than %d redirects: the server redirects in a loop", maxRedirects)

// attempt follows redirects itself, so that each hop is paced and checked, and gets its own headers.
func (c *Client) attempt(ctx context.Context, request Request, handle func(*Response) error) error {
	for range maxRedirects + 1 {
		answer, err := c.send(ctx, request)
		if err != nil {
			return err
		}
		if !redirects(answer) {
			return c.deliver(ctx, request, answer, handle)
		}
		_ = answer.Body.Close()
		if request, err = request.redirected(answer); err != nil {
			return fmt.Errorf("cannot follow the redirect: %w", err)
		}
	}
	return Transient(errRedirectLoop)
}

func (c *Client) deliver(ctx context.Context, request Request, answer *http.Response, handle func(*Response) error) error {
	body := c.resumable(ctx, request, answer)
	defer body.Close()
	status := answer.StatusCode
	unchanged := status == http.StatusNotModified && request.Known.addTo(http.Header{}, request.URL)
	if status != http.StatusOK && status != http.StatusCreated && status != http.StatusNonAuthoritativeInfo && !unchanged {
		return c.refusal(request.URL, answer)
	}
	// The transport undoes gzip, and zstd is opened as a container. Other values than these are mistakes, such as a charset.
	if coding := strings.ToLower(answer.Header.Get("Content-Encoding")); !unchanged && slices.Contains([]string{"br", "deflate", "compress"}, coding) {
		return fmt.Errorf("the server sent Content-Encoding: %s, which was not asked for and cannot be read", coding)
	}
	return handle(&Response{URL: request.URL, Status: status, Header: answer.Header, Body: body, NotModified: unchanged})
}

func redirects(answer *http.Response) bool {
	return answer.StatusCode/100 == 3 && answer.StatusCode != http.StatusNotModified && answer.Header.Get("Location") != ""
}

// redirected returns the request that a browser would make next.
func (r Request) redirected(answer *http.Response) (Request, error) {
	next, err := Resolve(r.URL, answer.Header.Get("Location"))
	if err != nil {
		return r, err
	}
	if answer.StatusCode != http.StatusTemporaryRedirect && answer.StatusCode != http.StatusPermanentRedirect {
		r.Method, r.Body, r.ContentType = "", nil, ""
	}
	if !sameOrigin(r.URL, next) {
		if upgraded := next.Scheme == "https" && next.Host == r.URL.Host; len(r.Body) > 0 && !upgraded {
			return r, errors.New("it would send the request's body to another origin; put that address in url")
		}
		r.Header = nil
	}
	r.URL = next
	return r, nil
}

// Relay makes one request for a browser, which follows redirects itself. A page obeys the rate and
// robots.txt, and fails unless it is a success or a redirect. What a page loads is handed over
// whatever its status, unless that may pass.
func (c *Client) Relay(ctx context.Context, request Request, page bool, handle func(*Response) error) error {
	request.incidental = !page
	answer, err := c.send(ctx, request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode/100 != 2 && !redirects(answer) {
		if err := c.refusal(request.URL, answer); page || IsTransient(err) {
			return err
		}
	}
	return handle(&Response{URL: request.URL, Status: answer.StatusCode, Header: answer.Header, Body: answer.Body})
}

func (c *Client) host(target *url.URL) *host {
	c.mu.Lock()
	defer c.mu.Unlock()
	server := c.hosts[target.Host]
	if server == nil {
		server = &host{}
		c.hosts[target.Host] = server
	}
	return server
}

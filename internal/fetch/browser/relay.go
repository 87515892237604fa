package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/millrace/millrace/internal/fetch/httpclient"
)

// maxResourceSize keeps a body, once encoded, within what Chromium accepts in one message.
const maxResourceSize = 64 << 20

var (
	// skipped are the kinds of request that add nothing to a page's HTML, or never end.
	skipped = []string{"Image", "Media", "Font", "Ping", "EventSource", "CSPViolationReport", "Manifest", "Prefetch"}
	// essential are those without which a page may lack records.
	essential = []string{"Script", "XHR", "Fetch"}
)

type pausedRequest struct {
	RequestID, FrameID, ResourceType string
	Request                          struct {
		URL, Method     string
		Headers         map[string]string
		PostDataEntries []struct{ Bytes []byte }
	}
}

// relay answers one of the page's requests through the client.
func (t *tab) relay(ctx context.Context, paused pausedRequest) {
	request, err := paused.outgoing()
	if err == nil && !slices.Contains(skipped, paused.ResourceType) {
		isPage := paused.ResourceType == "Document" && paused.FrameID == t.id
		defer t.track(request.URL, isPage)()
		err = t.client.Relay(ctx, request, isPage, func(response *httpclient.Response) error {
			return t.fulfil(ctx, paused.RequestID, response, isPage)
		})
		switch {
		case err == nil:
			return
		case isPage:
			t.fail(err)
		case leavesIncomplete(paused.ResourceType, request.Method, t.onSite(request.URL), err):
			t.fail(fmt.Errorf("the page is incomplete without %s: %w", request.URL.Path, err))
		}
	}
	_ = t.call(ctx, "Fetch.failRequest", object{"requestId": paused.RequestID, "errorReason": "BlockedByClient"}, nil)
}

// leavesIncomplete reports whether a failed request may have cost the page records. Data often comes from another
// site, but trackers post to others and may be long gone, so there only a server's own error for a GET counts.
func leavesIncomplete(kind, method string, onSite bool, err error) bool {
	_, answered := errors.AsType[httpclient.StatusError](err)
	return slices.Contains(essential, kind) && (onSite || answered && method == http.MethodGet)
}

func (p pausedRequest) outgoing() (httpclient.Request, error) {
	target, err := httpclient.Resolve(&url.URL{}, p.Request.URL)
	request := httpclient.Request{URL: target, Method: p.Request.Method, Header: http.Header{}}
	for name, value := range p.Request.Headers {
		request.Header.Set(name, value)
	}
	// The client sets these: a referrer's query may hold a secret.
	request.Referrer, _ = httpclient.Resolve(&url.URL{}, request.Header.Get("Referer"))
	for _, name := range []string{"Referer", "User-Agent", "Accept-Encoding"} {
		request.Header.Del(name)
	}
	for _, entry := range p.Request.PostDataEntries {
		request.Body = append(request.Body, entry.Bytes...)
	}
	return request, err
}

// track counts a request as under way until the returned function is called.
func (t *tab) track(target *url.URL, isPage bool) (done func()) {
	pages := 0
	if isPage {
		pages = 1
	}
	t.note(func(now *traffic) {
		now.open, now.openPages, now.pages = now.open+1, now.openPages+pages, now.pages+pages
		if isPage {
			t.site = siteOf(target)
		}
	})
	return func() { t.note(func(now *traffic) { now.open, now.openPages = now.open-1, now.openPages-pages }) }
}

func (t *tab) onSite(target *url.URL) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return siteOf(target) == t.site
}

func siteOf(address *url.URL) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(address.Hostname()); err == nil {
		return site
	}
	return address.Hostname()
}

func (t *tab) fulfil(ctx context.Context, id string, response *httpclient.Response, isPage bool) error {
	if isPage && response.Status/100 == 2 && !isHTML(response.Header) {
		return ErrNotPage
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResourceSize+1))
	if err != nil {
		return err
	}
	if len(body) > maxResourceSize {
		return fmt.Errorf("it is over the browser's limit of %d MiB; fetch it without browser", maxResourceSize>>20)
	}
	headers := []object{}
	for name, values := range response.Header {
		for _, value := range values {
			headers = append(headers, object{"name": name, "value": value})
		}
	}
	// This fails where the page has withdrawn the request, which is its right.
	err = t.call(ctx, "Fetch.fulfillRequest", object{
		"requestId": id, "responseCode": response.Status, "responsePhrase": "Relayed", "responseHeaders": headers, "body": body,
	}, nil)
	if err != nil && strings.Contains(err.Error(), "Invalid InterceptionId") {
		return nil
	}
	return err
}

func isHTML(header http.Header) bool {
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return (kind == "" || kind == "text/html" || kind == "application/xhtml+xml") &&
		!strings.HasPrefix(strings.ToLower(header.Get("Content-Disposition")), "attachment")
}

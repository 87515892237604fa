package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// send makes one request, and once more if a new token may cure a 401. The caller closes the answer's body.
func (c *Client) send(ctx context.Context, request Request) (*http.Response, error) {
	answer, err := c.sendOnce(ctx, request)
	if err != nil || answer.StatusCode != http.StatusUnauthorized || !c.credentials.expire(answer.Request.Header) {
		return answer, err
	}
	_ = answer.Body.Close()
	return c.sendOnce(ctx, request)
}

func (c *Client) sendOnce(ctx context.Context, request Request) (*http.Response, error) {
	if err := c.awaitTurn(ctx, request); err != nil {
		return nil, err
	}
	header, err := c.header(ctx, request)
	if err != nil {
		return nil, err
	}
	noteRequest(Sent(ctx), request)
	outgoing := &http.Request{Method: cmp.Or(request.Method, http.MethodGet), URL: request.URL, Header: header, Host: header.Get("Host")}
	if len(request.Body) > 0 {
		outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(request.Body)), nil }
		outgoing.Body, outgoing.ContentLength = io.NopCloser(bytes.NewReader(request.Body)), int64(len(request.Body))
	}
	for _, cookie := range c.jar.Cookies(request.URL) {
		if _, err := outgoing.Cookie(cookie.Name); err != nil {
			outgoing.AddCookie(cookie)
		}
	}

	ctx, watch := watchStalls(ctx, c.stall)
	answer, err := c.guard.RoundTrip(outgoing.WithContext(ctx))
	if err != nil {
		defer watch.stop()
		return nil, watch.explain(err)
	}
	answer.Body = watch.body(answer.Body)
	if cookies := answer.Cookies(); len(cookies) > 0 {
		c.jar.SetCookies(request.URL, cookies)
		c.hasCookies.Store(true)
	}
	if answer.StatusCode < http.StatusBadRequest {
		c.limiter.Report(request.URL.Host, answer.StatusCode, 0)
	}
	return answer, nil
}

func (c *Client) awaitTurn(ctx context.Context, request Request) error {
	if err := c.host(request.URL).shunned(); err != nil {
		return err
	}
	if request.incidental {
		return c.limiter.Wait(ctx, request.URL.Host, Unpaced)
	}
	crawlDelay, err := c.consultRobots(ctx, request.URL)
	if err != nil {
		return err
	}
	return c.limiter.Wait(ctx, request.URL.Host, max(c.rate.spacing(), crawlDelay))
}

func (c *Client) header(ctx context.Context, request Request) (http.Header, error) {
	header := http.Header{"User-Agent": {c.userAgent}, "Accept": {"*/*"}}
	if from := referer(request.Referrer, request.URL); from != "" {
		header.Set("Referer", from)
	}
	if isGzipFile(request.URL) {
		header.Set("Accept-Encoding", "identity")
	}
	if request.ContentType != "" {
		header.Set("Content-Type", request.ContentType)
	}
	if sameOrigin(request.URL, c.start) {
		if err := c.credentials.addTo(ctx, header); err != nil {
			return nil, err
		}
	}
	configured := header.Get("Cookie")
	maps.Copy(header, request.Header)
	if own := request.Header.Get("Cookie"); own != "" && configured != "" {
		header.Set("Cookie", own+"; "+configured)
	}
	request.Known.addTo(header, request.URL)
	return header, nil
}

// isGzipFile spots a file that some servers label as gzip in transit, which the transport would then unpack.
func isGzipFile(target *url.URL) bool {
	name := strings.ToLower(target.Path)
	return strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".tgz")
}

package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/browser"
	"github.com/millrace/millrace/internal/fetch/httpclient"
)

// visit is the fetching of one page.
type visit struct {
	*crawl
	*link
	step *step
	turn int
	// claimed is the page to which an earlier attempt was redirected.
	claimed uint64
	// stayed says that the browser was not redirected, whatever its address bar shows.
	stayed   bool
	previous fetch.Found
	archived bool
	doubts   int

	// done is closed once a list page's leads are set, or it has failed.
	done   chan struct{}
	leads  leads
	failed bool
}

func (c *crawl) newVisit(s *step, l *link) *visit {
	return &visit{crawl: c, link: l, step: s, turn: c.arrivals.join()}
}

// prepare does what needs no request. It may be called twice.
func (v *visit) prepare(ctx context.Context) error {
	if v.err != nil {
		return v.err
	}
	if err := v.round.scope.check(v.target); err != nil {
		return err
	}
	v.values = fetch.Values(scrubText(ctx, string(v.values)))
	v.previous, v.archived = v.session.Previous(v.location)
	return nil
}

func (v *visit) run(ctx context.Context) error {
	if err := v.prepare(ctx); err != nil {
		return err
	}
	if v.step.lists() {
		return v.list(ctx)
	}
	return v.download(ctx)
}

// get asks for the page, conditionally if that is allowed and the request is the same as last time.
func (v *visit) get(ctx context.Context, conditional bool, handle func(*httpclient.Response) error) error {
	if v.rendered() {
		if err := v.render(ctx, handle); !errors.Is(err, browser.ErrNotPage) {
			return err
		}
	}
	request := httpclient.Request{URL: v.target}
	if v.from != nil {
		request.Referrer = v.from.url
	}
	if sameOrigin(v.target, v.round.start) {
		request.Header = v.round.header
	}
	if v.post != nil {
		v.post.addTo(&request)
	}
	if conditional && !v.answers && !v.volatile {
		request.Known.ETag = v.previous.ETag
		request.Known.Modified, _ = cutLanding(v.previous.Modified)
	}
	return v.client.Get(ctx, request, handle)
}

// rendered leaves out of the browser the forms' answers, and the documents that are not web pages.
func (v *visit) rendered() bool {
	if v.browser == nil || v.post != nil {
		return false
	}
	if v.step.lists() {
		return true
	}
	switch strings.ToLower(path.Ext(v.target.Path)) {
	case ".xml", ".zip", ".gz":
		return false
	}
	return v.env.Vet == nil || v.env.Vet([]byte("<!doctype html><html>")) == nil
}

func (v *visit) render(ctx context.Context, handle func(*httpclient.Response) error) error {
	fill := func(template string) string { return v.round.Fill(template, nil) }
	return v.browser.Render(ctx, v.target, fill, func(page browser.Page) error {
		v.stayed = !page.Redirected
		header := http.Header{"Content-Type": {"text/html; charset=utf-8"}}
		return handle(&httpclient.Response{URL: page.URL, Header: header, Body: bytes.NewReader(page.HTML)})
	})
}

// archiveError is the session's own trouble, which ends the fetch.
type archiveError struct{ error }

// mayBeUnpublished reports whether a 404 would only mean that the page is still to come.
func (v *visit) mayBeUnpublished() bool { return v.round.Recent && v.from == nil && !v.archived }

func (v *visit) passage() bool { return !v.step.read || v.unread }

func (v *visit) describe(response *httpclient.Response) fetch.Found {
	version := response.Version()
	found := fetch.Found{
		Location: v.location,
		Name:     response.FileName(),
		Charset:  response.Charset(),
		ETag:     version.ETag,
		Modified: withLanding(version.Modified, v.landingOf(response)),
		Values:   v.values,
		Passage:  v.passage(),
	}
	if published, err := http.ParseTime(response.Header.Get("Last-Modified")); err == nil {
		found.Published = published.Unix()
	}
	if v.post != nil {
		found.ETag = v.stamp
	}
	if found.Name == "" && (v.post != nil || v.tag != "") {
		found.Name = path.Base(v.target.Path)
	}
	if v.from != nil {
		found.Referrer = v.from.location
	}
	return found
}

func (v *visit) save(ctx context.Context, found fetch.Found, body io.Reader) error {
	found.Name = scrubText(ctx, found.Name)
	err := v.session.Save(ctx, found, body)
	if _, cut := errors.AsType[*fetch.BodyError](err); err != nil && !cut {
		return archiveError{err}
	}
	return err
}

func scrubText(ctx context.Context, text string) string {
	return httpclient.Sent(ctx).Text(text)
}

// keep reports the archived version, under what this run knows of it.
func (v *visit) keep(checked int64) {
	found := v.previous
	found.Values, found.Passage, found.Checked = v.values, v.passage(), checked
	if found == v.previous {
		v.session.Unchanged(v.location)
	} else {
		v.session.Redescribe(found)
	}
}

// reopen returns the start of the archived version, up to one byte past the limit.
func (v *visit) reopen(ctx context.Context, limit int) ([]byte, error) {
	file, err := v.session.Open(ctx, v.location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readUpTo(file, limit)
}

// readUpTo reads one byte past the limit, to show whether there is more.
func readUpTo(body io.Reader, limit int) ([]byte, error) {
	return io.ReadAll(io.LimitReader(body, int64(limit)+1))
}

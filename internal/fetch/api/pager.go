package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/httpclient"
)

const (
	maxPages = 1_000_000
	// maxEmptyPages in a row are followed while has_more is true, as an API that filters after paging sends them.
	maxEmptyPages = 100
)

// progress is how far one round's paging has come. It is written down after each page.
type progress struct {
	Began    time.Time
	Pages    int
	Received int64
	// Total is the highest claimed, since some APIs give what remains.
	Total   int64
	Charset string
	// Fullest and Last are numbers of records in a page.
	Fullest, Last int
	Empty         int
	Fingerprint   string
	Next          position
}

// pager reads the pages of one round into a spool.
type pager struct {
	pages    *Pages
	env      fetch.Env
	client   *httpclient.Client
	requests *requests
	spool    *spool

	progress progress
	asked    map[position]bool
	seen     map[string]bool
	// doubt says why the pages may not be all, where the total does not.
	doubt string
}

// pageError is the publisher's fault, as opposed to the spool's.
type pageError struct{ error }

func (e pageError) Unwrap() error { return e.error }

var errGoesBack = httpclient.Transient(errors.New("the paging goes back"))

// run goes on from the pages in the spool, or starts over if the API no longer takes their cursor.
func (p *pager) run(ctx context.Context, earlier []progress) error {
	if len(earlier) > 0 {
		p.startAt(earlier)
		if err := p.follow(ctx); err == nil || ctx.Err() != nil || p.progress.Pages > earlier[len(earlier)-1].Pages {
			return err
		}
	}
	p.startAt([]progress{{Began: time.Now().UTC(), Next: p.requests.first()}})
	return p.follow(ctx)
}

func (p *pager) startAt(steps []progress) {
	p.asked, p.seen = map[position]bool{}, map[string]bool{}
	for _, step := range steps {
		p.progress, p.asked[step.Next], p.seen[step.Fingerprint] = step, true, true
	}
	if p.pages.links() {
		p.asked[p.requests.linkTo(p.requests.start)] = true
	}
}

func (p *pager) follow(ctx context.Context) error {
	for {
		got, err := p.get(ctx)
		if err != nil {
			return pageError{err}
		}
		if got.print != "" && p.repeats(got) {
			return nil
		}
		// An empty page is kept only if it is the first, as a document needs a member.
		if got.records > 0 || p.progress.Pages == 0 {
			content, err := httpclient.Sent(ctx).Bytes(ctx, got.content)
			if err != nil {
				return pageError{err}
			}
			if err := p.spool.add(p.progress.Pages, content); err != nil {
				return err
			}
			p.progress.Pages++
		}
		p.count(got)
		if p.env.Preview || !p.advance(got) {
			return nil
		}
		if err := p.spool.mark(p.progress); err != nil {
			return err
		}
	}
}

func (p *pager) get(ctx context.Context) (got *page, err error) {
	request, err := p.requests.at(p.progress.Next)
	if err != nil {
		return nil, err
	}
	// suspect is an answer that goes back. It is asked for only once more, since some APIs always end so.
	var suspect *page
	err = p.client.Get(ctx, request, func(response *httpclient.Response) (err error) {
		if got, err = p.read(response); err != nil {
			return err
		}
		switch {
		case suspect == nil && p.goesBack(got):
			suspect = got
			return errGoesBack
		case suspect != nil && !p.mends(got, suspect):
			got = suspect
		}
		return nil
	})
	switch {
	case err != nil && suspect != nil && ctx.Err() == nil:
		return suspect, nil
	case err == nil || p.progress.Pages == 0:
		return got, err
	case p.pages.counts() && p.pages.HasMore == "" && errors.Is(err, httpclient.StatusError(http.StatusNoContent)):
		return &page{}, nil
	case p.pages.counts() && p.pages.Total == "" && p.pages.HasMore == "":
		err = fmt.Errorf("%w (if that is how this API marks the end, set total or has_more)", err)
	}
	return nil, fmt.Errorf("page %d: %w", p.progress.Pages+1, err)
}

// goesBack reports whether a page repeats earlier records, or leads to a page that was read, where the paging should go on.
func (p *pager) goesBack(got *page) bool {
	if got.print != "" && p.seen[got.print] {
		return !p.clamped(got)
	}
	return got.next != "" && p.asked[got.next] && expectsMore(got, p.progress.Received+int64(got.records), max(p.progress.Total, got.total))
}

// mends reports whether a later answer can replace a suspect one. New records give way only to
// the same records: behind a cursor that stays the same, the server may be moving on by itself.
func (p *pager) mends(got, suspect *page) bool {
	if suspect.print != "" && !p.seen[suspect.print] {
		return got.print == suspect.print && !p.goesBack(got)
	}
	return got.records > 0 && !p.goesBack(got)
}

// clamped spots an API that answers a number past the end with the last page. Only a short page is known to be that.
func (p *pager) clamped(got *page) bool {
	return p.pages.counts() && got.print == p.progress.Fingerprint && p.progress.Last < p.progress.Fullest && !got.promisesMore()
}

// expectsMore reports whether paging goes on after a page, given the records received with it.
func expectsMore(got *page, received, total int64) bool {
	return got.promisesMore() || got.hasMore == nil && got.records > 0 && received != total
}

// repeats reports whether the page's records have come before, and if so judges whether that is the end.
func (p *pager) repeats(got *page) bool {
	if !p.seen[got.print] {
		p.seen[got.print], p.progress.Fingerprint = true, got.print
		return false
	}
	if !p.clamped(got) {
		p.doubt = fmt.Sprintf("page %d repeats an earlier page, as if the API ignored the paging: check pages, or set total or has_more", p.progress.Pages+1)
	}
	return true
}

func (p *pager) count(got *page) {
	at := &p.progress
	at.Received, at.Total = at.Received+int64(got.records), max(at.Total, got.total)
	at.Last, at.Fullest = got.records, max(at.Fullest, got.records)
	if at.Empty++; got.records > 0 {
		at.Empty = 0
	}
	if at.Charset == "" {
		at.Charset = got.charset
	}
}

// advance moves to the next page, and reports whether there is one to ask for.
func (p *pager) advance(got *page) bool {
	at := &p.progress
	if !expectsMore(got, at.Received, at.Total) {
		return false
	}
	next := got.next
	if p.pages.counts() {
		number, _ := strconv.ParseInt(string(at.Next), 10, 64) // The first was checked, and the others are made here.
		if p.pages.Page != "" {
			number++
		} else {
			number += int64(got.records)
		}
		next = position(strconv.FormatInt(number, 10))
	}
	switch {
	case next == "" && got.promisesMore():
		p.doubt = fmt.Sprintf("page %d says that there is more, but not where: check pages", at.Pages)
	case next == "":
	case p.asked[next]:
		p.doubt = fmt.Sprintf("page %d leads to a page that was read already: if it is the last, set total or has_more", at.Pages)
	case at.Empty > maxEmptyPages:
		p.doubt = fmt.Sprintf("has_more is still true after %d empty pages", maxEmptyPages)
	case at.Pages >= maxPages:
		p.doubt = fmt.Sprintf("paging stopped at the limit of %d pages: ask for larger ones, or split the fetch with for", maxPages)
	default:
		at.Next, p.asked[next] = next, true
		return true
	}
	return false
}

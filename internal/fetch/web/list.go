package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/fetch/httpclient"
)

// leads are what a list page offers.
type leads struct {
	next, links []*link
	// empty says that the page rightly lists nothing, or nothing new.
	empty bool
}

// scrubbedMark is the Found.ETag of a page archived without a secret, which its links may need.
const scrubbedMark = "scrubbed"

// errLive means that a page's archived version will not do.
var errLive = errors.New("the page must be fetched again")

// list fetches a page that leads to others.
func (v *visit) list(ctx context.Context) error {
	if v.resumable() && v.recall(ctx, &httpclient.Response{URL: v.target}) == nil {
		return nil
	}
	handle := func(response *httpclient.Response) error {
		// Only pages that are read could load twice. In a chain, a repeat is known by its content.
		if v.step.read && v.place.chain == nil {
			if owner, fresh := v.arrive(v.landingOf(response)); !fresh {
				v.leads.empty = true
				return v.dropDuplicate(response, owner)
			}
		}
		v.arrivals.leave(v.turn)
		if response.NotModified {
			return v.recall(ctx, response)
		}
		return v.receive(ctx, response)
	}
	err := v.get(ctx, v.step.form == nil, handle)
	if errors.Is(err, errLive) {
		return v.get(ctx, false, handle)
	}
	return err
}

// resumable leaves out a page that was redirected, as the address that its links are relative to is not kept.
func (v *visit) resumable() bool {
	_, landing := cutLanding(v.previous.Modified)
	return v.archived && landing == 0 && v.previous.ETag != scrubbedMark && !v.answers && v.step.form == nil && v.resumed(v.location)
}

// recall takes the leads from the archived version. Its forms belong to a session that has ended.
func (v *visit) recall(ctx context.Context, response *httpclient.Response) error {
	content, err := v.reopen(ctx, maxPageSize)
	if err != nil {
		return errLive
	}
	found, repeat, err := v.examine(content, v.previous.Charset, response)
	if err != nil || repeat || anyPosts(found.next) || anyPosts(found.links) {
		return errLive
	}
	v.leads = found
	v.keep(0)
	return nil
}

func (v *visit) receive(ctx context.Context, response *httpclient.Response) error {
	content, err := readUpTo(response.Body, maxPageSize)
	if err != nil {
		return err
	}
	found, repeat, err := v.examine(content, response.Charset(), response)
	if err != nil || repeat {
		return err
	}
	scrubbed, err := httpclient.Sent(ctx).Bytes(ctx, content)
	if err != nil {
		return err
	}
	described := v.describe(response)
	if !bytes.Equal(scrubbed, content) {
		described.ETag, described.Modified = scrubbedMark, withLanding("", v.landingOf(response))
	}
	if err := v.save(ctx, described, bytes.NewReader(scrubbed)); err != nil {
		return err
	}
	v.leads = found
	return nil
}

// examine finds a page's leads, and judges whether it is what the step expects.
func (v *visit) examine(content []byte, charset string, response *httpclient.Response) (found leads, repeat bool, err error) {
	p, err := parsePage(content, charset, response.URL)
	if err != nil {
		return leads{}, false, err
	}
	from := &finder{page: p, visit: v, referrer: &referrer{location: v.location, url: response.URL}}
	if v.step.form != nil {
		answer, err := from.answer()
		return leads{links: []*link{answer}}, false, err
	}
	if found.links, err = from.links(); err != nil {
		return leads{}, false, err
	}
	if found.empty = len(found.links) == 0 && p.has(v.step.empty); !found.empty {
		if found.next, err = from.next(); err != nil {
			return leads{}, false, err
		}
	}
	if len(found.links)+len(found.next) == 0 && !found.empty {
		if err := v.explainNothing(content, charset); err != nil {
			return leads{}, false, httpclient.Transient(err)
		}
	}
	if v.step.next != nil {
		repeat, err = v.advance(p, found, v.landingOf(response) != 0)
	}
	return found, repeat, err
}

// explainNothing accepts a page that leads nowhere only if it is read, and has records.
func (v *visit) explainNothing(content []byte, charset string) error {
	const advice = "If it may rightly list nothing, set empty to a selector that matches it then"
	if !v.step.read {
		return fmt.Errorf("links %q finds no link: the page is an error page, or the selector no longer fits it. %s",
			v.step.links.elements.Written, advice)
	}
	if err := v.doubt(content, charset); err != nil {
		return fmt.Errorf("the page leads nowhere and seems an error page: %w. %s", err, advice)
	}
	return nil
}

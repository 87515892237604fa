package web

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/browser"
	"github.com/millrace/millrace/internal/fetch/httpclient"
)

// previewLinks is how many of a page's links a preview follows.
const previewLinks = 3

// crawl is one fetch. Workers visit pages at once, but a single goroutine takes up their links, in the
// order in which the visits began, so that which page claims a link never depends on timing. It hands
// each page's links to the following step before it takes up another, so lists are never far ahead.
type crawl struct {
	options     *Options
	env         fetch.Env
	session     fetch.Session
	client      *httpclient.Client
	browser     *browser.Browser
	incremental bool

	stages    []*stage
	seen      seen
	arrivals  arrivals
	work      chan *visit
	assign    func(download *visit)
	downloads sync.WaitGroup
	stop      context.CancelCauseFunc
	trials    *trials
}

// stage is a step with its pages under way.
type stage struct {
	*step
	waiting []*link
	started []*visit
	// first is the step's first page, and explained says that some page had links or a reason to have none.
	first     string
	explained bool
}

func (o *Options) newCrawl(env fetch.Env, session fetch.Session, client *httpclient.Client, steps []*step) *crawl {
	c := &crawl{options: o, env: env, session: session, client: client, incremental: o.Incremental(), trials: &trials{}}
	for _, step := range steps {
		c.stages = append(c.stages, &stage{step: step})
	}
	c.seen.steps, c.work = map[[8]byte]uint16{}, make(chan *visit)
	c.arrivals.changed.L = &c.arrivals.mu
	return c
}

func (c *crawl) run(ctx context.Context, rounds []fetch.Round) error {
	ctx, c.stop = context.WithCancelCause(ctx)
	defer c.stop(nil)
	var workers sync.WaitGroup
	for range httpclient.Parallel {
		workers.Go(func() {
			for v := range c.work {
				c.perform(ctx, v)
			}
		})
	}
	var stopSpreading func()
	c.assign, stopSpreading = c.spread(ctx, rounds[0])
	c.walk(ctx, rounds)
	stopSpreading()
	close(c.work)
	workers.Wait()
	return context.Cause(ctx)
}

func (c *crawl) walk(ctx context.Context, rounds []fetch.Round) {
	for i, values := range rounds {
		first := c.begin(values)
		if _, known := c.session.Previous(first.location); !known && c.incremental {
			first = c.begin(values.Afresh())
		}
		if i == 0 {
			c.renewCookies(ctx, first)
		}
		c.enter(ctx, c.stages[0], c.claim(c.stages[0], []*link{first}))
	}
	for _, s := range c.stages {
		c.drain(ctx, s)
		if s.links != nil && s.first != "" && !s.explained && !c.env.Preview && ctx.Err() == nil {
			c.session.Fail(fetch.Failure{Location: tagged(s.first, "links"), Listing: true, Error: fmt.Sprintf(
				"links %q finds no link on any page: correct it, or set empty if there may be none", s.links.elements.Written)})
		}
	}
}

// claim returns those of the links that are new to the run.
func (c *crawl) claim(s *stage, links []*link) []*link {
	return slices.DeleteFunc(links, func(l *link) bool {
		owner, fresh := c.seen.claim(l.key, s.index)
		if !fresh && owner > s.index {
			// A loose selector has passed a list page on to a later step. Skipping it here would cut the list short.
			l.location, l.unread = tagged(l.location, fmt.Sprint("step=", s.index+1)), c.stages[owner].read
			_, fresh = c.seen.claim(digest(l.location), s.index)
		}
		return !fresh
	})
}

// enter starts on a step's pages, and returns once there is room for more.
func (c *crawl) enter(ctx context.Context, s *stage, links []*link) {
	for i, l := range links {
		if ctx.Err() != nil {
			return
		}
		links[i] = nil
		if s.lists() {
			s.waiting = append(s.waiting, l)
			c.settle(ctx, s, httpclient.Parallel-1)
		} else {
			c.downloads.Add(1)
			c.assign(c.newVisit(s.step, l))
		}
		// A server may keep one search for each session, so a form's answer is seen to its end before the next.
		if l.post != nil || s.form != nil {
			c.drain(ctx, s)
		}
	}
}

func (c *crawl) drain(ctx context.Context, s *stage) {
	if c.settle(ctx, s, 0); !s.lists() {
		c.downloads.Wait()
	}
}

// settle takes up a step's oldest pages until no more than most are under way.
func (c *crawl) settle(ctx context.Context, s *stage, most int) {
	for c.start(s); len(s.started)+len(s.waiting) > most && ctx.Err() == nil; c.start(s) {
		v := s.started[0]
		s.started = slices.Delete(s.started, 0, 1)
		<-v.done
		c.takeUp(ctx, s, v)
	}
}

func (c *crawl) start(s *stage) {
	for len(s.waiting) > 0 && len(s.started) < httpclient.Parallel {
		v := c.newVisit(s.step, s.waiting[0])
		s.waiting[0], s.waiting = nil, s.waiting[1:]
		v.done = make(chan struct{})
		s.started = append(s.started, v)
		c.work <- v
	}
}

func (c *crawl) takeUp(ctx context.Context, s *stage, v *visit) {
	next, links := v.leads.next, v.leads.links
	if s.first == "" {
		s.first = v.location
	}
	s.explained = s.explained || len(links) > 0 || v.leads.empty || v.failed
	if c.env.Preview && (len(links) > 0 || s.read) {
		next, links = nil, links[:min(len(links), previewLinks)]
	}
	s.waiting = append(s.waiting, c.claim(s, next)...)
	if len(links) == 0 {
		return
	}
	// The next page is fetched during this one's links, unless the server must still be on this page for them.
	if !anyPosts(links) {
		c.start(s)
	}
	following := c.stages[s.index+1]
	c.enter(ctx, following, c.claim(following, links))
}

func anyPosts(links []*link) bool {
	return slices.ContainsFunc(links, func(l *link) bool { return l.post != nil })
}

// perform runs on a worker.
func (c *crawl) perform(ctx context.Context, v *visit) {
	err := v.run(ctx)
	c.arrivals.leave(v.turn)
	if failed, fatal := errors.AsType[archiveError](err); fatal {
		c.stop(failed.error)
	}
	if v.failed = err != nil; v.failed && ctx.Err() == nil && (!httpclient.IsNotFound(err) || !v.mayBeUnpublished()) {
		c.session.Fail(fetch.Failure{Location: v.location, Error: err.Error(), Listing: v.step.lists()})
	}
	if v.step.lists() {
		close(v.done)
	} else {
		c.downloads.Done()
	}
}

// resumed is false under {since}, as what changed after the interrupted fetch would be skipped for good.
func (c *crawl) resumed(location string) bool { return !c.incremental && c.session.Resumed(location) }

// renewCookies asks for the first page of a resumed crawl, which is then walked in the archive:
// the pages that remain may need the session that it opens. If it fails, so will they.
func (c *crawl) renewCookies(ctx context.Context, first *link) {
	if first.err == nil && first.post == nil && c.stages[0].form == nil && c.stages[0].lists() && c.resumed(first.location) {
		request := httpclient.Request{URL: first.target, Header: first.round.header}
		_ = c.client.Get(ctx, request, func(*httpclient.Response) error { return nil })
	}
}

package web

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/httpclient"
)

// guestStay is how long a crawl is remembered after an errand.
const guestStay = time.Minute

// guest is another process's crawl. Its errands share connections, robots.txt and the limit on requests at once.
type guest struct {
	client *httpclient.Client
	places chan struct{}
	trials trials
	stays  int
	// starting makes errands end one after the other, so that one is under way while the next is sent.
	starting sync.Mutex
}

// guestBook guards every Options.guests.
var guestBook sync.Mutex

func (o *Options) admit(env fetch.Env, crawl string, origin fetch.Round) (g *guest, leave func(), err error) {
	guestBook.Lock()
	defer guestBook.Unlock()
	if o.guests == nil {
		o.guests = map[string]*guest{}
	}
	if g = o.guests[crawl]; g == nil {
		g = &guest{places: make(chan struct{}, httpclient.Parallel)}
		if g.client, err = o.newClient(env, origin); err != nil {
			return nil, nil, err
		}
		o.guests[crawl] = g
	}
	g.stays++
	forget := func() {
		guestBook.Lock()
		defer guestBook.Unlock()
		if g.stays--; g.stays == 0 {
			g.client.Close()
			delete(o.guests, crawl)
		}
	}
	return g, func() { time.AfterFunc(guestStay, forget) }, nil
}

// Help downloads a batch of another process's crawl.
func (o *Options) Help(ctx context.Context, env fetch.Env, session fetch.Session, message []byte) ([]byte, error) {
	var e errand
	if err := decode(message, &e); err != nil {
		return nil, err
	}
	steps, err := o.compile()
	if err != nil {
		return nil, err
	}
	_, reveal := o.Secrets().Veil()
	g, leave, err := o.admit(env, e.Crawl, e.Origin.unpack(reveal))
	if err != nil {
		return nil, err
	}
	defer leave()
	ctx, stop := context.WithCancelCause(o.Scrubbing(ctx, env.TempDir))
	defer stop(nil)

	var visits []*visit
	earlier := []httpclient.Request{{URL: g.client.Start()}}
	for _, page := range e.Pages {
		// Each has a crawl to itself, as which of them may keep a page is for the run to say.
		c := o.newCrawl(env, session, g.client, steps)
		c.stop, c.trials = stop, &g.trials
		l, err := page.unpack(o, reveal, c.begin(e.Rounds[page.Round].unpack(reveal)).round)
		if err != nil {
			return nil, err
		}
		earlier = append(earlier, httpclient.Request{URL: l.round.start, Header: l.round.header})
		if l.from != nil {
			earlier = append(earlier, httpclient.Request{URL: l.from.url})
		}
		visits = append(visits, c.newVisit(steps[len(steps)-1], l))
	}
	if err := g.client.TakeOver(ctx, e.Handover, earlier); err != nil {
		return nil, err
	}
	return g.download(ctx, visits)
}

func (g *guest) download(ctx context.Context, visits []*visit) ([]byte, error) {
	answer := reply{Landings: make([]uint64, len(visits))}
	var running sync.WaitGroup
	g.starting.Lock()
	for i, v := range visits {
		select {
		case <-ctx.Done():
		case g.places <- struct{}{}:
			v.downloads.Add(1)
			running.Go(func() {
				defer func() { <-g.places }()
				v.perform(ctx, v)
				answer.Landings[i] = v.claimed
			})
		}
	}
	g.starting.Unlock()
	running.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !slices.ContainsFunc(visits, func(v *visit) bool { return !v.failed }) {
		return nil, errors.New("every page failed on this worker, which may not reach the site")
	}
	answer.Session = g.client.HasSession()
	return encode(answer)
}

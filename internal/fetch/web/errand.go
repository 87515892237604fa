package web

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/httpclient"
)

// errand is a batch of downloads for another process. Its texts name the project's variables in place of their values.
type errand struct {
	Crawl    string
	Handover httpclient.Handover
	Origin   errandRound
	Rounds   []errandRound
	Pages    []errandPage
}

type errandRound struct {
	Texts map[string]string
	Times map[string]time.Time
}

type errandPage struct {
	Target, Location, Tag, Values string
	FromURL, FromLocation         string
	Volatile                      bool
	Round                         int
	// Check shows whether the worker's variables lead to the same page.
	Check uint16
}

// reply is what the session cannot tell of an errand.
type reply struct {
	// Landings has, for each page, where its redirects ended, or 0.
	Landings []uint64
	Session  bool
}

// encode uses gob, since JSON would change an address that is not UTF-8.
func encode(message any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(message)
	return encoded.Bytes(), err
}

func decode(encoded []byte, into any) error {
	return gob.NewDecoder(bytes.NewReader(encoded)).Decode(into)
}

func (p *errandPage) texts() []*string {
	return []*string{&p.Target, &p.Location, &p.Tag, &p.Values, &p.FromURL, &p.FromLocation}
}

// fingerprint is too short to guess a secret by.
func (o *Options) fingerprint(l *link) uint16 {
	return uint16(digest(o.URL + " " + l.round.start.Host + " " + l.target.String() + " " + string(l.values)))
}

// pack reports whether another process can make the visit, and needs to.
func (d *dispatcher) pack(ctx context.Context, v *visit) (offer, bool) {
	if v.post != nil || v.answers || v.prepare(ctx) != nil || v.mayBeUnpublished() || v.archived && v.needsNoRequest() {
		return offer{}, false
	}
	page := errandPage{
		Target: v.target.String(), Location: v.location, Tag: v.tag, Values: string(v.values), Volatile: v.volatile, Check: d.options.fingerprint(v.link),
	}
	if v.from != nil {
		page.FromURL, page.FromLocation = v.from.url.String(), v.from.location
	}
	round, portable := d.packRound(ctx, v.round.Round)
	for _, text := range page.texts() {
		portable = portable && d.veil(ctx, text)
	}
	return offer{visit: v, page: page, round: round}, portable
}

func (d *dispatcher) packRound(ctx context.Context, values fetch.Round) (errandRound, bool) {
	packed := errandRound{Texts: map[string]string{}, Times: values.Times}
	for name, text := range values.Texts {
		if !d.veil(ctx, &text) {
			return errandRound{}, false
		}
		packed.Texts[name] = text
	}
	return packed, true
}

// veil hides the variables in a text, and reports whether that can be undone and leaves no other secret.
func (d *dispatcher) veil(ctx context.Context, text *string) bool {
	plain := *text
	*text = d.hide.Replace(plain)
	return d.reveal.Replace(*text) == plain && d.options.Secrets().Redact(*text) == *text && scrubText(ctx, *text) == *text
}

func (r errandRound) unpack(reveal *strings.Replacer) fetch.Round {
	values := fetch.Round{Texts: map[string]string{}, Times: r.Times}
	for name, text := range r.Texts {
		values.Texts[name] = reveal.Replace(text)
	}
	return values
}

var errOtherVariables = errors.New("this worker's variables lead to other pages: give every worker the same ones")

func (p errandPage) unpack(o *Options, reveal *strings.Replacer, r *round) (*link, error) {
	for _, text := range p.texts() {
		*text = reveal.Replace(*text)
	}
	target, targetErr := url.Parse(p.Target)
	from, fromErr := url.Parse(p.FromURL)
	l := &link{target: target, location: p.Location, tag: p.Tag, values: fetch.Values(p.Values), volatile: p.Volatile, round: r}
	if p.FromURL != "" {
		l.from = &referrer{location: p.FromLocation, url: from}
	}
	if targetErr != nil || fromErr != nil || r.start == nil || o.fingerprint(l) != p.Check {
		return nil, errOtherVariables
	}
	return l, nil
}

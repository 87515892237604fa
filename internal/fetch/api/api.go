package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/httpclient"
	"github.com/millrace/millrace/internal/filelock"
)

// reading is one fetch of an API.
type reading struct {
	*Options
	env     fetch.Env
	session fetch.Session
	// spools starts the names of this API's temporary files.
	spools string
	// clients are by origin, which `for` may vary.
	clients map[string]*httpclient.Client
	// owedFrom is the earliest time from which records may be missing, or nil.
	owedFrom *time.Time
}

// Fetch saves one document for each round.
//
// Its Outcome.Cursor, when set, is a time that {since} must not pass. That is needed where
// nothing failed and yet records may be missing: a total was not met, or the first pages are from an earlier run.
func (o *Options) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	if owed, err := time.Parse(time.RFC3339Nano, env.Cursor); err == nil && owed.Before(env.Since) {
		env.Since = owed
	}
	r := &reading{Options: o, env: env, session: session, clients: map[string]*httpclient.Client{}}
	release, err := r.claimSpools(ctx)
	if err != nil {
		return fetch.Outcome{}, err
	}
	defer release()
	err = r.readRounds(o.Scrubbing(ctx, env.TempDir))
	for _, client := range r.clients {
		client.Close()
	}
	outcome := fetch.Outcome{Paged: o.Pages.paged()}
	if r.owedFrom != nil && o.Incremental() {
		outcome.Cursor = r.owedFrom.UTC().Format(time.RFC3339Nano)
	}
	return outcome, err
}

// claimSpools takes a lock, since two sources may make the very same requests.
func (r *reading) claimSpools(ctx context.Context) (release func(), err error) {
	dir := filepath.Join(r.env.TempDir, "api")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	removeStale(dir)
	r.spools = filepath.Join(dir, digest(r.URL, r.method(), r.Body, r.Pages, r.Headers, r.env.Preview))
	return filelock.Acquire(ctx, r.spools+".lock", nil)
}

func digest(parts ...any) string {
	encoded, _ := json.Marshal(parts) // Options always encode.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:12])
}

func (r *reading) readRounds(ctx context.Context) error {
	listed := map[string]bool{}
	for _, round := range r.env.Rounds() {
		found := fetch.Found{Location: r.locate(round), Values: round.Values()}
		if listed[found.Location] {
			continue
		}
		listed[found.Location] = true
		// Under {since}, what changed after the interrupted fetch would be skipped for good.
		if r.session.Resumed(found.Key()) && !r.Incremental() {
			r.session.Unchanged(found.Key())
			continue
		}
		if _, known := r.session.Previous(found.Key()); known {
			round.Recent = false
		} else {
			round = round.Afresh()
		}
		err := r.readRound(ctx, round, found)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, failed := errors.AsType[pageError](err); failed {
			r.session.Fail(fetch.Failure{Location: found.Location, Error: err.Error()})
		} else if err != nil || r.env.Preview {
			return err
		}
	}
	return nil
}

// locate adds the round's values to the address where they are in the body.
func (r *reading) locate(round fetch.Round) string {
	location := round.Locate(r.URL, escapeURL)
	if round.Locate(r.Body, nil) != r.Body {
		location += "#" + string(round.Values())
	}
	return location
}

func (r *reading) readRound(ctx context.Context, round fetch.Round, found fetch.Found) (err error) {
	address, content := round.Fill(r.URL, escapeURL), body(r.Body).fill(round)
	p := &pager{pages: &r.Pages, env: r.env}
	if p.requests, err = r.newRequests(address, content); err == nil {
		p.client, err = r.clientFor(address, origin(p.requests.start))
	}
	if err != nil {
		return pageError{err}
	}
	var earlier []progress
	if p.spool, earlier, err = openSpool(r.spools + "-" + digest(address, content)); err != nil {
		return err
	}
	defer func() { p.spool.close(err == nil) }()
	if err := p.run(ctx, earlier); round.Recent && p.progress.Pages == 0 && httpclient.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	if len(earlier) > 0 {
		r.owe(p.progress.Began)
	}
	return r.save(ctx, p, found)
}

func (r *reading) clientFor(address, origin string) (*httpclient.Client, error) {
	if r.clients[origin] == nil {
		client, err := httpclient.New(address, r.Options.Options, r.env.Version)
		if err != nil {
			return nil, err
		}
		client.Share(r.env.Paces)
		r.clients[origin] = client
	}
	return r.clients[origin], nil
}

func (r *reading) save(ctx context.Context, p *pager, found fetch.Found) error {
	found.Charset = p.progress.Charset
	if !r.env.Preview {
		found.Total = p.progress.Total
	}
	_, known := r.session.Previous(found.Key())
	if err := r.session.Save(ctx, found, p.spool.document()); err != nil {
		return err
	}
	if p.doubt != "" {
		r.session.Fail(fetch.Failure{Location: found.Location + " (later pages)", Error: p.doubt})
	}
	if p.progress.Received < found.Total {
		if known {
			r.owe(r.env.Since)
		} else {
			r.owe(time.Time{})
		}
	}
	return nil
}

func (r *reading) owe(from time.Time) {
	if r.owedFrom == nil || from.Before(*r.owedFrom) {
		r.owedFrom = &from
	}
}

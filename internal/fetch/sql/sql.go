// Package sql fetches a table or a query from MySQL, PostgreSQL or SQLite, as JSON lines.
//
// JSON tells numbers from text and escapes line ends, so no row can be taken for a header,
// a blank line or two rows, and a source's `decimal` cannot change a number.
package sql

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"

	"github.com/millrace/millrace/internal/fetch"
)

const (
	attempts       = 3
	firstBackoff   = 200 * time.Millisecond
	connectTimeout = 30 * time.Second
	previewRows    = 1000
	chunkBytes     = 256 << 10
	// documentName lets the json format accept a document with no rows.
	documentName = "rows.jsonl"
)

// Options select rows of a database.
type Options struct {
	URL     string  `json:"url" required:"true" doc:"The database: mysql://user:password@host/name, postgres://user:password@host/name or sqlite:PATH."`
	Table   string  `json:"table,omitempty" doc:"A table or view, or schema.table, in its exact letter case."`
	Query   string  `json:"query,omitempty" doc:"One SELECT statement, in place of table."`
	Cursor  string  `json:"cursor,omitempty" doc:"A column of times or numbers that rises when a row changes. Later runs read only from where the last one ended."`
	Overlap Overlap `json:"overlap,omitempty" doc:"How far behind the cursor to read again, for late commits: a time such as 10m, 6h or 2d, or a count. By default 1h, or 1000."`
}

// Validate checks what can be known without the database.
func (o *Options) Validate() error {
	switch {
	case dialectOf(o.URL) == nil:
		return errors.New("url must start with mysql://, postgres:// or sqlite: and a path")
	case (o.Table == "") == (o.Query == ""):
		return errors.New("give either table or query")
	case o.Cursor == "" && o.Overlap != Overlap{}:
		return errors.New("overlap needs a cursor")
	}
	return nil
}

// Format implements fetch.Formatter.
func (o *Options) Format() string { return "json: {require_keys: true}" }

// Incremental implements fetch.Incremental.
func (o *Options) Incremental() bool { return o.Cursor != "" || fetch.UsesSince(o.Query) }

// Fetch saves one document for each round.
func (o *Options) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	r := &run{Options: o, env: env, session: session, dialect: dialectOf(o.URL), unreachable: map[string]bool{}}
	r.before, r.after = parseBounds(env.Cursor), bounds{}
	defer r.disconnect()
	for _, round := range env.Rounds() {
		if err := r.take(ctx, round); err != nil {
			return fetch.Outcome{}, err
		}
	}
	return fetch.Outcome{Cursor: r.after.String()}, ctx.Err()
}

// run is one fetch. Its rounds share a snapshot for as long as they share a database and nothing fails.
type run struct {
	*Options
	env           fetch.Env
	session       fetch.Session
	dialect       *dialect
	before, after bounds
	unreachable   map[string]bool

	db snapshot
	// url is what db was opened with.
	url string
}

// take reports one round to the session.
func (r *run) take(ctx context.Context, round fetch.Round) error {
	url, database := r.dialect.address(r.URL, round)
	if r.unreachable[database] {
		return nil
	}
	found := fetch.Found{Location: database + "#" + r.subject(round), Name: documentName, Values: round.Values()}
	if _, known := r.session.Previous(found.Key()); !known {
		round = round.Afresh()
	}
	for attempt := 1; ; attempt++ {
		err := r.connect(ctx, url)
		connected := err == nil
		if connected {
			err = r.read(ctx, round, found)
		}
		failure, failed := errors.AsType[*fetch.BodyError](err)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !failed {
			return err
		}
		r.disconnect()
		if attempt < attempts && r.dialect.transient(failure.Err) {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(firstBackoff << (attempt - 1)):
				continue
			}
		}
		if !connected {
			found.Location, r.unreachable[database] = database, true
		}
		r.session.Fail(fetch.Failure{Location: found.Location, Error: r.dialect.reason(failure.Err), Listing: !connected})
		return nil
	}
}

// subject tells a round's document from the database's others. Editing a query does not move it.
func (r *run) subject(round fetch.Round) string {
	name := "query"
	if r.Table != "" {
		name = round.Locate(r.Table, nil)
	}
	if values := round.Values(); values != "" {
		name += "?" + string(values)
	}
	return name
}

func (r *run) connect(ctx context.Context, url string) error {
	if r.db != nil && r.url == url {
		return nil
	}
	r.disconnect()
	db, err := r.dialect.open(ctx, url, r.env.Dir)
	if err != nil {
		return &fetch.BodyError{Err: err}
	}
	r.db, r.url = db, url
	return nil
}

func (r *run) disconnect() {
	if r.db != nil {
		r.db.close()
		r.db = nil
	}
}

// read returns the database's errors as *fetch.BodyError.
func (r *run) read(ctx context.Context, round fetch.Round, found fetch.Found) error {
	rows, err := r.describe(ctx, round)
	switch {
	case err != nil:
		return &fetch.BodyError{Err: err}
	case r.env.Preview:
		return r.save(ctx, found, rows.first(previewRows))
	case r.Cursor != "":
		return r.readByCursor(ctx, found, rows)
	}
	return r.save(ctx, found, rows.all())
}

func (r *run) save(ctx context.Context, found fetch.Found, s statement) error {
	ctx, cancel := context.WithCancel(ctx)
	body, pipe := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		out := bufio.NewWriterSize(pipe, chunkBytes)
		err := r.db.read(ctx, s, out)
		if err == nil {
			err = out.Flush()
		} else if errors.Is(err, io.EOF) {
			// A closed connection must not pass for the document's end.
			err = io.ErrUnexpectedEOF
		}
		pipe.CloseWithError(err)
	}()
	err := r.session.Save(ctx, found, body)
	cancel()
	body.Close()
	<-done
	return err
}

// Package fetch is the contract between a kind of source and the run that archives what it finds.
package fetch

import (
	"context"
	"io"
	"time"
)

// Fetcher is implemented by each kind's options.
type Fetcher interface {
	// Fetch reports every location that the source lists to the session, once each, as saved,
	// unchanged or failed. A location left unreported is taken to be gone. What goes wrong at the
	// publisher is a Failure; a returned error means that the run cannot go on, as when
	// the context ends or the archive refuses a write.
	Fetch(ctx context.Context, env Env, session Session) (Outcome, error)
}

// Incremental is implemented by a Fetcher that may bring only what is new, and so cannot be a snapshot.
type Incremental interface {
	Incremental() bool
}

// Env is what a fetch knows of its surroundings.
type Env struct {
	// Dir is the project's folder, to which paths are relative.
	Dir     string
	TempDir string
	// Version is Millrace's own, for the User-Agent.
	Version string
	// Since is when the last complete fetch began, or zero.
	Since time.Time
	// Cursor is the last complete fetch's Outcome.Cursor.
	Cursor string
	// For is read through Rounds.
	For []Round
	// Preview means that only the first page or the first rows are wanted.
	Preview bool
	// Vet cheaply judges a document by its first bytes, and refuses a web page where the format expects none. It may be nil.
	Vet func(head []byte) error
	// Count reads a whole page as the source's format would, and returns how many records its first table finds
	// there. An error means that the page is not what the source expects, as when it is an error served with status 200.
	Count func(page []byte, charset string) (int, error)
	// Inbox is what has been sent to the source.
	Inbox Inbox
	// Crew and Paces are nil for a process that shares nothing with others.
	Crew  Crew
	Paces Paces
	// OnceArchived has then called once a durable manifest names all that the fetch saved. It is nil if nothing is kept.
	OnceArchived func(then func(context.Context) error)
}

// Formatter is implemented by a Fetcher that writes its own documents, so that its source needs no `format`.
type Formatter interface {
	// Format is the source's `format`, in YAML.
	Format() string
}

// Session receives what a fetch finds. It is safe for concurrent use. Fetchers pass locations
// and errors as they are: the session replaces secrets with ${NAME} before anything is kept.
type Session interface {
	// Previous returns what was last saved under a Found.Key.
	Previous(key string) (Found, bool)
	// Save archives body to its end. If reading body fails, nothing is kept and the error is a
	// *BodyError, so the fetcher may try again or report a Failure. Any other error ends the fetch.
	Save(ctx context.Context, found Found, body io.Reader) error
	// Unchanged keeps the previous version.
	Unchanged(key string)
	// Redescribe keeps the previous version's bytes under a new description, such as other Values.
	Redescribe(found Found)
	// Resumed reports whether a key was saved by an interrupted fetch that this one continues.
	// It need not be fetched again, but must still be reported.
	Resumed(key string) bool
	// Open reads the previous version.
	Open(ctx context.Context, key string) (io.ReadCloser, error)
	Fail(failure Failure)
}

// Found describes a document.
type Found struct {
	// Location is a URL, or a path with forward slashes, relative to the project where it was written so.
	Location string `json:"location"`
	// Slot is set where documents at different locations are versions of one another.
	Slot string `json:"slot,omitempty"`
	// Name is the file's name, where that is not the location's last part.
	Name     string `json:"name,omitempty"`
	Referrer string `json:"referrer,omitempty"`
	// Charset is what the server declared.
	Charset string `json:"charset,omitempty"`
	// ETag and Modified tell the next fetch whether the document changed. Only their fetcher reads them.
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
	// Published is the date that the publisher gives the file, in Unix seconds, or 0. The same bytes keep their first date.
	Published int64 `json:"published,omitempty"`
	// Checked is when the publisher was last asked, in Unix seconds. It is set only by a fetcher that goes by age.
	Checked int64  `json:"checked,omitempty"`
	Values  Values `json:"values,omitempty"`
	// Passage marks a page that only leads to others. It is archived, and not read.
	Passage bool `json:"passage,omitempty"`
	// Total is the number of records that the publisher says the document holds, or 0.
	Total int64 `json:"total,omitempty"`
}

// Key identifies the succession of versions that the document belongs to.
func (f Found) Key() string {
	if f.Slot != "" {
		return f.Slot
	}
	return f.Location
}

// Failure is a location that could not be fetched whole. Its last good version stays in force.
type Failure struct {
	Location string `json:"location"`
	Error    string `json:"error"`
	// Listing marks a page or folder that would have named other locations, so that none can be called gone.
	Listing bool `json:"listing,omitempty"`
}

// Outcome is what a fetch learned of the source as a whole.
type Outcome struct {
	// Paged means that records may be missing by chance, so that only a second fetch can show them gone:
	// the listing was read in pages, which can shift meanwhile, or a file's sender may only have paused.
	Paged bool `json:"paged,omitempty"`
	// Cursor is where the next fetch goes on from.
	Cursor string `json:"cursor,omitempty"`
}

// BodyError is a failure to read from the publisher, as opposed to a failure to write the archive.
type BodyError struct{ Err error }

func (e *BodyError) Error() string { return e.Err.Error() }
func (e *BodyError) Unwrap() error { return e.Err }

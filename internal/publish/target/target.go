// Package target is the contract that each search engine fulfils.
package target

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/schema"
)

// Target is one index in a search engine. Making one connects to nothing.
type Target interface {
	// Generation returns the value that the live index was created with, or "" if there is none.
	// The caller starts afresh whenever it is not the one that its own ledger describes.
	Generation(ctx context.Context) (string, error)
	// Create starts an empty index, which replaces the live one, all at once, on Commit.
	Create(ctx context.Context, generation string, layout Layout) (Writer, error)
	// Update changes the live index.
	Update(ctx context.Context, layout Layout) (Writer, error)
}

// Writer takes changes. Sending the same change again is harmless.
type Writer interface {
	// Send is safe for concurrent use, and may be given an ID only once. The changes are valid during the call only.
	// It retries what is worth retrying. An error means that some changes may or may not have been made.
	Send(ctx context.Context, changes []Change) ([]Rejection, error)
	// Commit makes all that was sent durable and searchable.
	Commit(ctx context.Context) error
	// Close drops an index that was created and not committed.
	Close()
}

// Change sets a document, or deletes it if Body is nil.
type Change struct {
	ID string
	// Body is a JSON object on one line. Numbers are exact.
	Body []byte
}

// Rejection is a change that the engine refuses for good, and why.
type Rejection struct {
	ID, Reason string
}

// Layout is what is known of an index's documents. Paths are dotted, as in lobbyists.name.
type Layout struct {
	// Fields leaves out what is parsed from a JSON column. Any field may hold a list.
	Fields []Field `json:"fields"`
	// Search names the fields whose words are found, the most important first.
	Search []string `json:"search"`
	// Rest has the words of all other text found too, last: that in JSON columns, and whatever Fields leaves out.
	Rest bool `json:"rest,omitempty"`
	// Facets names the fields that are counted and filtered by.
	Facets []string `json:"facets"`
	// Totalled names the date and the amount, if they are inside JSON.
	Totalled []string `json:"totalled,omitempty"`
	// Public is a digest of the options that chose the documents, if they were chosen for the public.
	Public string `json:"public,omitempty"`
}

// Has reports whether the layout names a path.
func (l Layout) Has(path string) bool {
	return slices.ContainsFunc(l.Fields, func(f Field) bool { return f.Path == path }) ||
		slices.Contains(l.Facets, path) || slices.Contains(l.Search, path) || slices.Contains(l.Totalled, path)
}

// Type gives JSON for a path that no column describes.
func (l Layout) Type(path string) schema.Type {
	for _, field := range l.Fields {
		if field.Path == path {
			return field.Type
		}
	}
	return schema.Type{Kind: schema.JSON}
}

// Field is a value in a document, with the type of the column that it came from.
type Field struct {
	Path string      `json:"path"`
	Type schema.Type `json:"type"`
}

// IsRID reports whether a path leads to a record's _rid, which a flat embed gives a prefix.
func IsRID(path string) bool {
	before, found := strings.CutSuffix(strings.ToLower(path), "_rid")
	return found && (before == "" || strings.HasSuffix(before, ".") || strings.HasSuffix(before, "_"))
}

// EntitiesKey is the member of an object that has the IDs of the entities which its columns name.
const EntitiesKey = "_entities"

// Link gives, for a field of entity IDs, the entity and the path of the names.
func (f Field) Link() (entity, names string, ok bool) {
	within, rest, ok := strings.Cut(f.Path, EntitiesKey+".")
	entity, column, _ := strings.Cut(rest, ".")
	if !ok {
		return "", "", false
	}
	return entity, within + column, true
}

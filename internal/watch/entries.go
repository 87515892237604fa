package watch

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/figure"
)

const (
	// Kept is how many entries a watch keeps.
	Kept = 500
	// flood is the most changes that one check tells one by one. Past it, a summary has examples of each kind.
	flood    = 50
	examples = 5
)

// Kind says what an entry tells.
type Kind string

// The kinds.
const (
	Added   Kind = "added"
	Changed Kind = "changed"
	Removed Kind = "removed"
	Summary Kind = "summary"
	// Note is about the watch itself.
	Note Kind = "note"
)

// Entry is one piece of news.
type Entry struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Kind  Kind      `json:"kind"`
	Index string    `json:"index"`
	// Document is its ID in the index, and Gone means that the index no longer has it.
	Document string `json:"document,omitempty"`
	Gone     bool   `json:"gone,omitempty"`
	Title    string `json:"title"`
	// Facts are the document's date and amount.
	Facts    string       `json:"facts,omitempty"`
	Fields   []Difference `json:"fields,omitempty"`
	Examples []*Entry     `json:"examples,omitempty"`
}

// Difference is a field that changed. A list or a long text has only its name.
type Difference struct {
	Name   string `json:"name"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// String tells the difference in a few words.
func (d Difference) String() string {
	switch {
	case d.Before == "" && d.After == "":
		return d.Name + " changed"
	case d.Before == "":
		return d.Name + ": now " + d.After
	case d.After == "":
		return d.Name + ": no longer " + d.Before
	}
	return d.Name + ": " + d.Before + " → " + d.After
}

// Headline tells the entry in one line.
func (e *Entry) Headline() string {
	line := map[Kind]string{Added: "Added: ", Changed: "Changed: ", Removed: "Removed: "}[e.Kind] + e.Title
	if e.Facts != "" {
		line += " (" + e.Facts + ")"
	}
	return line
}

// Details has a line for each field that changed, or each example.
func (e *Entry) Details() (lines []string) {
	for _, field := range e.Fields {
		lines = append(lines, field.String())
	}
	for _, example := range e.Examples {
		lines = append(lines, example.Headline())
	}
	return lines
}

func summarise(index string, entries []*Entry) []*Entry {
	if len(entries) <= flood {
		return entries
	}
	summary, counts := &Entry{Kind: Summary, Index: index}, map[Kind]int{}
	for _, e := range entries {
		if counts[e.Kind]++; counts[e.Kind] <= examples {
			summary.Examples = append(summary.Examples, e)
		}
	}
	var parts []string
	for _, kind := range []Kind{Added, Changed, Removed} {
		if counts[kind] > 0 {
			parts = append(parts, figure.Number(strconv.Itoa(counts[kind]))+" "+string(kind))
		}
	}
	summary.Title = strings.Join(parts, ", ") + " in " + index
	return []*Entry{summary}
}

// Entries returns a watch's entries, newest first.
func (s *Store) Entries(ctx context.Context, id string) ([]*Entry, error) {
	return decodeAll[Entry](ctx, s.db, "select body from watch_entries where watch = $1 order by number desc", id)
}

// Latest returns the newest entry of each watch that has any, by the watch's ID.
func (s *Store) Latest(ctx context.Context) (map[string]*Entry, error) {
	latest := map[string]*Entry{}
	var id string
	var body []byte
	return latest, each(ctx, s.db, []any{&id, &body}, func() error {
		latest[id] = &Entry{}
		return json.Unmarshal(body, latest[id])
	}, "select watch, body from watch_entries where (watch, number) in (select watch, max(number) from watch_entries group by watch)")
}

// Problems says, by the watch's ID, why any cannot be checked.
func (s *Store) Problems(ctx context.Context) (map[string]string, error) {
	problems := map[string]string{}
	var id, problem string
	return problems, each(ctx, s.db, []any{&id, &problem}, func() error {
		problems[id] = problem
		return nil
	}, "select watch, problem from watch_matches where problem <> ''")
}

// addEntries leaves them with an empty notice, which means that no alert has them yet.
func (w *writer) addEntries(id string, entries []*Entry) {
	const last = "(select coalesce(max(number), 0) from watch_entries where watch = $1)"
	now := time.Now().UTC()
	for _, e := range entries {
		e.ID, e.Time = newID(), now
		w.exec("insert into watch_entries values ($1, "+last+" + 1, $2, '')", id, encode(e))
	}
	if len(entries) > 0 {
		w.exec("delete from watch_entries where watch = $1 and notice is null and number <= "+last+" - $2", id, Kept)
	}
}

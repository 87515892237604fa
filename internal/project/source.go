package project

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchers"
	"github.com/millrace/millrace/internal/format/formats"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/schema"
)

// SourceFile is a source's file.
type SourceFile struct {
	Description string   `json:"description,omitempty" doc:"Who publishes the data, and what it covers."`
	Schedule    Schedule `json:"schedule,omitempty" doc:"When to run: five cron fields, or a word such as @daily. Without it the source runs only when asked."`
	FreshWithin Age      `json:"fresh_within,omitempty" doc:"How long the records may go unchanged before the source is stale, such as 36h, 7d or 2w."`
	SilentAfter Silence  `json:"silent_after,omitzero" doc:"For events: how long a service may send nothing before it is an alert."`
	Keep        Age      `json:"keep,omitempty" doc:"How long a superseded document stays whole in the archive, such as 90d. Without it, all are kept for good."`
	MaxRemoved  Limit    `json:"max_removed" default:"10%" doc:"How many records one run may remove, or empty a column of, before it is held. A percentage always allows 10 records."`
	FeedFile
	Feeds config.Map[FeedFile] `json:"feeds,omitempty" doc:"Named parts that share the source's keys. Each takes mode, fetch, for, format and the mapping's keys, laid over the source's own: maps merge, while a list or another kind of fetch or format replaces."`
}

// FeedFile is the settings that a feed inherits from its source, and may override.
type FeedFile struct {
	At     config.Pos       `json:"-"`
	Mode   config.Text      `json:"mode" default:"updates" enum:"updates,snapshot" doc:"What a record's absence means: nothing under updates, and its removal in a snapshot."`
	Fetch  fetchers.Options `json:"fetch" required:"true" deferred:"true" doc:"Where the documents come from."`
	For    fetchers.For     `json:"for,omitempty" deferred:"true" doc:"The same as for within fetch. A feed takes only the names that its fetch uses."`
	Format formats.Options  `json:"format" doc:"How a document is cut into records. Required, unless the fetch writes its own documents, as sql does."`
	mapping.Options
}

// Schedule is a cron expression.
type Schedule string

// UnmarshalText accepts a schedule that will come round.
func (s *Schedule) UnmarshalText(text []byte) error {
	spec := strings.TrimSpace(string(text))
	// The parser panics on a time zone with nothing after it.
	if !strings.HasPrefix(spec, "@") && !strings.Contains(spec, " ") {
		return fmt.Errorf(`%q is not a schedule: write five cron fields, such as "0 6 * * *", or "@daily"`, spec)
	}
	parsed, err := cron.ParseStandard(spec)
	if err != nil {
		return fmt.Errorf(`%q is not a schedule such as "0 6 * * *" or "@daily": %w`, spec, err)
	}
	if parsed.Next(time.Now()).IsZero() {
		return fmt.Errorf("%q names a day that never comes", spec)
	}
	*s = Schedule(spec)
	return nil
}

// source reads one source. Its feeds are checked against the dataset only if that is sound.
func (l *loader) source(dataset schema.Dataset, sound bool, name, path string) *Source {
	source := &Source{Dataset: dataset.Name, Name: name, Definition: Definition{Dataset: dataset, Source: name}}
	node := l.parse(path)
	if node == nil {
		return source
	}
	feeds := node.Get("feeds").Keys()
	binder := &fetchers.Binder{Secrets: l.env.Secrets}
	if len(feeds) == 0 {
		l.feed(source, "", node, binder, sound)
	}
	for _, feed := range feeds {
		own := node.Get("feeds").Get(feed)
		for _, key := range []string{"description", "schedule", "fresh_within", "silent_after", "keep", "max_removed", "feeds"} {
			if setting := own.Get(key); setting != nil {
				l.problems.Addf(setting.At, "%s belongs at the top of the source, not in a feed", key)
				own = own.Without(key)
			}
		}
		l.feed(source, feed, config.Merge(node.Without("feeds"), own, displaces), binder, sound)
	}
	if zone := node.Get("timezone"); zone != nil && source.Schedule != "" && !strings.Contains(source.Schedule, "TZ=") {
		var name config.Text
		if zone.Decode(&name, l.env) == nil && name.Value != "" {
			source.Schedule = "CRON_TZ=" + name.Value + " " + source.Schedule
		}
	}
	// A feed that could not be read, or a variable that is not set, may hold the missing use.
	if len(source.Fetchers) == max(1, len(feeds)) && source.Unset == nil {
		l.problems.Add(node.At, binder.Unused())
		if setting := node.Get("silent_after"); setting != nil && source.Events == nil {
			l.problems.Addf(setting.At, "silent_after is for a source that is sent events: for any other, write fresh_within")
		}
	}
	return source
}

// displaces reports whether a feed's map makes another choice than the inherited one, so that merging them makes no sense.
func displaces(path []string, inherited, own *config.Node) bool {
	switch {
	case len(path) == 1 && (path[0] == "fetch" || path[0] == "format"):
		shared := []string{"members", "for", "since"}
		base, over := inherited.Without(shared...).Keys(), own.Without(shared...).Keys()
		return len(base) > 0 && len(over) > 0 && !slices.Equal(base, over)
	case len(path) > 1 && path[len(path)-2] == "for" && path[0] != "tables":
		return own.Get("values") != nil || inherited.Get("values") != nil
	case len(path) == 4 && path[0] == "tables" && path[2] == "columns":
		return (own.Get("value") != nil && inherited.Get("value") == nil) || (own.Get("from") != nil && inherited.Get("value") != nil)
	}
	return false
}

// feed adds a feed to source, from a node that has all that it inherits.
func (l *loader) feed(source *Source, name string, node *config.Node, binder *fetchers.Binder, sound bool) {
	var file SourceFile
	env := l.env
	env.Unset = &config.Problems{}
	if !l.decode(node, &file, env) {
		return
	}
	source.Schedule, source.MaxRemoved, source.Keep = string(file.Schedule), file.MaxRemoved, file.Keep
	source.Description, source.FreshWithin, source.SilentAfter = file.Description, file.FreshWithin, file.SilentAfter
	fetcher, err := binder.Bind(file.Fetch, file.For)
	l.problems.Add(node.Get("fetch").At, err)
	if err := file.defaultFormat(fetcher, l.env); err != nil {
		l.problems.Add(file.At, err)
		return
	}
	env.Unset.Add(file.At, source.Unset)
	source.Unset = env.Unset.Err()
	feed := Feed{Name: name, Snapshot: file.Mode.Value == "snapshot", Format: file.Format, Mapping: file.Options}
	if file.Fetch.Events != nil {
		feed.FirstWins = true
		l.receiveEvents(source, file.Fetch.Events, node.Get("fetch").At)
	}
	source.Fetchers = append(source.Fetchers, fetcher)
	source.Definition.Feeds = append(source.Definition.Feeds, feed)
	source.written = append(source.written, l.asWritten(feed, node, fetcher))
	if sound {
		_, err := mapping.Compile(source.Definition.Dataset, feed.Mapping, feed.Format.Format())
		l.problems.Add(file.At, err)
		checkIncremental(source.Definition.Dataset, fetcher, file.FeedFile, &l.problems)
		checkSharedKeys(source.Definition, file.FeedFile, &l.problems)
	}
}

// asWritten decodes a sound feed again, without the values of its variables.
func (l *loader) asWritten(feed Feed, node *config.Node, fetcher fetch.Fetcher) Feed {
	var file SourceFile
	env := l.env
	env.Unset, env.AsWritten = &config.Problems{}, true
	if l.decode(node, &file, env) {
		l.problems.Add(file.At, file.defaultFormat(fetcher, env))
	}
	feed.Format, feed.Mapping = file.Format, file.Options
	return feed
}

// checkSharedKeys refuses a feed that identifies a table's rows in another way than the source's other feeds.
func checkSharedKeys(source Definition, file FeedFile, problems *config.Problems) {
	for _, table := range source.Dataset.Tables {
		_, ours := file.Tables.Get(table.Name)
		for _, other := range source.Feeds {
			if _, theirs := other.Mapping.Tables.Get(table.Name); ours && theirs && other.Mapping.Keyless(table) != file.Keyless(table) {
				problems.Addf(file.At, "only one of this feed and %s has a key for %s: make them two sources", other.Name, table.Name)
			}
		}
	}
}

// defaultFormat gives a feed that has no format that of its fetcher.
func (f *FeedFile) defaultFormat(fetcher fetch.Fetcher, env config.Env) error {
	if f.Format.Format() != nil {
		return nil
	}
	formatter, ok := fetcher.(fetch.Formatter)
	if !ok {
		return f.At.Errorf(`the file needs "format"`)
	}
	return config.Decode(f.At.File, []byte(formatter.Format()), &f.Format, env)
}

// checkIncremental refuses settings under which a fetch of only what is new would remove the rest.
func checkIncremental(dataset schema.Dataset, fetcher fetch.Fetcher, file FeedFile, problems *config.Problems) {
	if incremental, ok := fetcher.(fetch.Incremental); !ok || !incremental.Incremental() {
		return
	}
	if file.Mode.Value == "snapshot" {
		problems.Addf(file.Mode.At, "this fetch brings only what is new, so it cannot be a snapshot: use mode: updates")
	}
	for _, table := range dataset.Tables {
		if table.Parent != "" || !file.Keyless(table) {
			continue
		}
		if _, mapped := file.Tables.Get(table.Name); mapped || len(file.Tables) == 0 {
			problems.Addf(file.At, "this fetch brings only what is new, so the table %q needs a key in dataset.yaml, which this source fills", table.Name)
		}
	}
}

package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/publish"
	"github.com/millrace/millrace/internal/publish/embedded"
	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/warehouse"
)

// Index is an embedded index, which must stand still while it is checked.
type Index struct {
	Name      string
	Options   *publish.Options
	Reader    *embedded.Reader
	Warehouse warehouse.Querier
	// Published changes with each publication, even one that sends nothing. Only then is Origin called.
	Published string
	Origin    func(context.Context) (Origin, error)
	// Successors maps an entity's merged IDs to those that they lead to. It is never nil.
	Successors func(ctx context.Context, entity string) (map[string]string, error)
	// Began is when this command started. If it is not known what a watch matched, only what was loaded since is news.
	Began time.Time

	title string
}

// Origin is what an index's documents were made from.
type Origin struct {
	// Recipe changes whenever documents may differ for any reason but a publisher's change.
	Recipe string
	// Runs has the last run of each dataset that they reflect.
	Runs map[string]int
	// Behind means that the warehouse has later runs.
	Behind bool `json:"-"`
	// Unsure means that a model may not have been built from them, so that neither Recipe nor Runs can be trusted.
	Unsure bool `json:"-"`
}

// place is where an index stood at its last check.
type place struct {
	Version, Published string
	Origin
}

// standing is how one watch stood in one index.
type standing struct{ digest, problem string }

// check is one look at one index.
type check struct {
	*Index
	store       *Store
	layout      target.Layout
	before, now place
	prints      prints
	successors  map[string]map[string]string
	// ledgers are read when first needed: one since the last check, under true, and one since Began.
	ledgers map[bool]*ledger
}

// outcome is what is to be stored of one watch.
type outcome struct {
	standing
	watch   string
	members []byte
	entries []*Entry
}

// Check compares what each watch matches in an index with what it matched before, and stores the news and the new
// matches in one transaction. The caller keeps out other checks of the index.
func (s *Store) Check(ctx context.Context, x *Index, watches []*Watch) error {
	watches = slices.DeleteFunc(slices.Clone(watches), func(w *Watch) bool { return w.Entity == "" && w.Index != x.Name })
	c := &check{Index: x, store: s, successors: map[string]map[string]string{}, ledgers: map[bool]*ledger{}}
	version, err := x.Reader.Version()
	if len(watches) == 0 || errors.Is(err, embedded.ErrNoIndex) {
		return nil
	} else if err != nil {
		return err
	}
	standings, err := c.load(ctx)
	if err != nil {
		return err
	}
	c.now = place{version, x.Published, c.before.Origin}
	due := watches
	if version == c.before.Version {
		due = slices.DeleteFunc(slices.Clone(watches), func(w *Watch) bool { _, known := standings[w.ID]; return known })
	}
	if x.Published != c.before.Published {
		if c.now.Origin, err = x.Origin(ctx); err != nil || c.isOlderCopy() {
			return err
		}
	} else if len(due) == 0 {
		return nil
	}
	if c.now.Unsure && c.before.Version != "" {
		if c.now = c.before; version != c.before.Version {
			return nil // The news waits until the models are built.
		}
	}
	outcomes, err := c.examine(ctx, due, standings)
	if err != nil {
		return err
	}
	var taken prints
	if slices.ContainsFunc(due, (*Watch).dependsOnEntities) && (version != c.before.Version || len(c.prints) == 0) {
		if taken, err = takePrints(ctx, x.Reader); err != nil {
			return err
		}
	}
	return s.write(ctx, func(w *writer) { c.save(w, outcomes, taken) })
}

// isOlderCopy recognises this machine's index lagging behind another's, which shares the state.
func (c *check) isOlderCopy() bool {
	for dataset, run := range c.now.Runs {
		if c.now.Behind && run < c.before.Runs[dataset] {
			return true
		}
	}
	return false
}

func (c *check) load(ctx context.Context) (map[string]standing, error) {
	places, err := decodeAll[place](ctx, c.store.db, "select place from watch_indexes where name = $1", c.Name)
	if err != nil {
		return nil, err
	} else if len(places) > 0 {
		c.before = *places[0]
	}
	standings := map[string]standing{}
	var id string
	var row standing
	return standings, each(ctx, c.store.db, []any{&id, &row.digest, &row.problem}, func() error {
		standings[id] = row
		return nil
	}, "select watch, digest, problem from watch_matches where index_name = $1", c.Name)
}

func (c *check) examine(ctx context.Context, due []*Watch, standings map[string]standing) (outcomes []outcome, err error) {
	if c.layout, err = c.Reader.Layout(); err != nil {
		return nil, err
	}
	if c.title = c.Options.Title; len(c.layout.Search) > 0 {
		c.title = cmp.Or(c.title, c.layout.Search[0])
	}
	if c.prints, err = c.blob(ctx, "select prints from watch_indexes where name = $1"); err != nil {
		return nil, err
	}
	for _, w := range due {
		members, now, err := c.match(ctx, w)
		if err != nil {
			return nil, err
		}
		o, was := outcome{standing: now, watch: w.ID}, standings[w.ID]
		if now == was {
			continue
		} else if now.problem != "" {
			o.entries = []*Entry{{Kind: Note, Index: c.Name, Title: "This watch cannot be checked in " + c.Name + ": " + now.problem}}
		} else if err := c.compare(ctx, w, was.digest != "", members, &o); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// compare fills in the members, and the outcome from how they differ from those known.
func (c *check) compare(ctx context.Context, w *Watch, known bool, members []*member, o *outcome) error {
	var before []*member
	packed, err := c.blob(ctx, "select members from watch_matches where index_name = $1 and watch = $2", w.ID)
	if err == nil && len(packed) > 0 {
		before, err = unpack(packed)
	}
	if err != nil {
		return err
	}
	sameRecipe := c.now.Recipe == c.before.Recipe
	for i, m := range members {
		if old := findMember(before, m.ID); sameRecipe && old != nil && old.Hash == m.Hash {
			members[i] = old
			continue
		}
		document, err := c.Reader.Get(m.ID)
		if err != nil {
			return err
		}
		members[i] = c.member(m.ID, document)
	}
	switch {
	case known && sameRecipe:
		o.entries, err = c.byContent(before, members)
	case known || w.Created.Before(c.Began):
		o.entries, err = c.byHistory(ctx, known, before, members)
	}
	if err == nil {
		c.spellAmounts(o.entries)
		o.entries = summarise(c.Name, o.entries)
		o.members, err = pack(members)
	}
	return err
}

// blob reads one value about this index, which is $1.
func (c *check) blob(ctx context.Context, query string, args ...any) (value []byte, err error) {
	err = each(ctx, c.store.db, []any{&value}, func() error { return nil }, query, append([]any{c.Name}, args...)...)
	return value, err
}

func (c *check) save(w *writer, outcomes []outcome, taken prints) {
	w.exec("insert into watch_indexes (name, place) values ($1, $2) on conflict (name) do update set place = excluded.place", c.Name, encode(c.now))
	if taken != nil || c.now.Version != c.before.Version {
		w.exec("update watch_indexes set prints = $2 where name = $1", c.Name, []byte(taken))
	}
	for _, o := range outcomes {
		w.exec("delete from watch_matches where index_name = $1 and watch = $2", c.Name, o.watch)
		w.exec("insert into watch_matches values ($1, $2, $3, $4, $5)", c.Name, o.watch, o.digest, o.problem, o.members)
		w.addEntries(o.watch, o.entries)
	}
}

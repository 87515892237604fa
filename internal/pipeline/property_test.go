package pipeline

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/ledger"
)

var (
	histories = flag.Int("histories", 1, "how many random histories to try of each kind of source")
	firstSeed = flag.Int("seed", 1, "the seed of the first random history")
)

const daysPerHistory = 9

// shape is a kind of source.
type shape struct {
	name               string
	folders            []string
	keyless, versioned bool
}

var shapes = []shape{
	{name: "updates", folders: []string{"log"}},
	{name: "versioned updates", folders: []string{"log"}, versioned: true},
	{name: "snapshot", folders: []string{"full"}},
	{name: "feeds", folders: []string{"full", "log"}},
	{name: "keyless updates", folders: []string{"log"}, keyless: true},
	{name: "keyless snapshot", folders: []string{"full"}, keyless: true},
}

func (sh shape) dataset(wide bool) string {
	key, extra := "key: [id], ", ""
	if sh.keyless {
		key = ""
	} else if sh.versioned {
		key += "version: v, "
	}
	if wide {
		extra = ", op: text"
	}
	return "tables:\n  t: {" + key + "columns: {id: text, v: integer, n: integer" + extra + "}}\n  tags: {parent: t, columns: {tag: text}}\n"
}

func (sh shape) source(lenient bool) string {
	text := "max_removed: 2\nformat: {csv: {}}\ntables:\n  tags: {each: {from: tags, split: ';'}, columns: {tag: '.'}}\n"
	if sh.keyless {
		text += "  t: {}\n"
	} else {
		text += "  t: {columns: {_op: op}, remove_when: \"_op == 'D'\"}\n"
	}
	if lenient {
		text += "nulls: [oops]\n"
	}
	text += "feeds:\n"
	for _, folder := range sh.folders {
		mode := map[string]string{"full": "snapshot", "log": "updates"}[folder]
		text += fmt.Sprintf("  %s: {mode: %s, fetch: {files: {path: %[1]s/*}}}\n", folder, mode)
	}
	return text
}

// TestRandomHistories checks that tables, history and failures follow from the archived runs and the mapping
// alone: not from skipping, kills, caches, other workers or the warehouse. It checks the tables against the oracle too.
func TestRandomHistories(t *testing.T) {
	t.Parallel()
	for number, sh := range shapes {
		for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
			t.Run(fmt.Sprint(sh.name, " ", seed), func(t *testing.T) {
				t.Parallel()
				h := &story{T: t, shape: sh, files: map[string]*file{}, random: rand.New(rand.NewPCG(uint64(seed), uint64(number)))}
				h.play((seed + number) % 2)
			})
		}
	}
}

// story is one random history, told to several sites. The first skips nothing and is never killed.
type story struct {
	*testing.T
	shape
	random *rand.Rand
	sites  []*site
	files  map[string]*file
	days   []day
	// lenient and wide are the edits as they stand. The tables may still be under an earlier mapping.
	lenient, wide, appliedLenient bool
}

func (h *story) chance(percent int) bool { return h.random.IntN(100) < percent }

// play sets the plain site beside one of two variants, of which the second is on PostgreSQL and has other workers.
func (h *story) play(variant int) {
	for _, engine := range []string{"duckdb", []string{"duckdb", "postgres"}[variant]} {
		h.sites = append(h.sites, newSite(h.T, engine, h.dataset(false), h.source(false)))
	}
	plain, other := h.sites[0], h.sites[1]
	plain.rememberFrom = math.MaxInt64
	other.ledgerLimits, other.summaries = ledger.Limits{TierEntries: 1, Docs: 1 + 2*variant}, summaries{every: 1, recent: 1}
	if variant == 1 {
		other.addReaders(true)
	}
	for range daysPerHistory {
		h.publish()
		h.edit()
		held := h.everywhere("run", (*site).tryRun)
		// The oracle dates a snapshot beside updates by its day, so there no hold may outlast its day.
		if held && (len(h.folders) > 1 || h.chance(50)) {
			held = h.everywhere("approve", (*site).tryApprove)
		}
		if !held {
			h.appliedLenient = h.lenient
		}
		h.days = append(h.days, day{maps.Clone(h.files), held})
		plain.has("select id, v, n, _index - (select min(_index) from d.tags), tag from d.t left join d.tags using (_rid)",
			expectedRows(h.shape, h.appliedLenient, h.days))
	}
	want := plain.dump()
	for _, s := range h.sites[1:] {
		s.remove("full")
		s.remove("log")
		s.loseState()
		h.despiteKills(s, (*site).tryRebuild)
		s.equal("rebuilt on "+s.house.Engine(), s.dump(), want)
	}
}

// everywhere gives each site a command, checks that they agree, and reports whether a hold is open.
func (h *story) everywhere(name string, command func(*site) (*Summary, error)) bool {
	summary, err := command(h.sites[0])
	h.sites[0].must(err)
	h.Logf("day %d, %s: %s", len(h.days), name, describe(summary))
	h.sites[0].markRuns()
	h.sites[0].checkRecords()
	want := h.sites[0].dump()
	for _, s := range h.sites[1:] {
		if h.chance(20) {
			s.remove(".millrace/cache")
		}
		h.despiteKills(s, command)
		s.markRuns()
		s.equal("skipping on "+s.house.Engine(), s.dump(), want)
	}
	return summary.Sources[0].Held
}

func (h *story) despiteKills(s *site, command func(*site) (*Summary, error)) {
	for h.chance(45) {
		s.fault.set(killAfter(h.random.IntN(24)))
		_, err := command(s)
		s.fault.set(nil)
		if err == nil {
			return
		}
		h.Logf("%s: %v", s.house.Engine(), err)
		if !errors.Is(err, errKilled) {
			h.Fatalf("the error hides its cause: %v", err)
		}
	}
	_, err := command(s)
	s.must(err)
}

func (s *site) markRuns() {
	s.lastRuns = append(s.lastRuns, s.query("select max(run) from _millrace.runs"))
}

// command is SQL for the command that made a run. Run numbers only rise: a fetch that finds
// nothing new but a file's settled modification time takes one too.
func (s *site) command(run string) string {
	return "(select count(*) from (values (" + strings.Join(s.lastRuns, "), (") + ")) marks(last_run) where last_run < " + run + ")"
}

// dump spells all that must not depend on how the site came by it. Only times are left out.
func (s *site) dump() string {
	var parts []string
	root := "select id, v, n, _rid, _source, _document, _position, " + s.command("_run")
	for _, query := range []string{
		root + " from d.t",
		root + ", _ended, " + s.command("_ended_run") + ", _valid_from < _valid_to from d.t_history",
		"select * from d.tags",
		"select tag, _rid, _index, _source, " + s.command("_ended_run") + " from d.tags_history",
	} {
		parts = append(parts, s.query(query))
	}
	for _, failure := range s.failures() {
		parts = append(parts, fmt.Sprintf("%+v", failure))
	}
	return "\n" + strings.Join(parts, "\n")
}

func (h *story) edit() {
	if len(h.days) == 0 || !h.chance(25) {
		return
	}
	if h.chance(60) {
		h.lenient = !h.lenient
	} else {
		h.wide = !h.wide
	}
	h.Logf("lenient %v, wide %v", h.lenient, h.wide)
	for _, s := range h.sites {
		s.write(datasetFile, h.dataset(h.wide))
		s.write(sourceFile, h.source(h.lenient))
	}
}

// publish changes some files. Each folder keeps its first, since a pattern that matches nothing is a failure.
func (h *story) publish() {
	for _, folder := range h.folders {
		for i, name := range []string{"b", "a", "c"} {
			location := folder + "/" + name + ".csv.gz"
			switch first := i == 0 && len(h.days) == 0; {
			case first || h.chance(40):
				h.revise(location, !first && h.chance(20))
			case i > 0 && h.files[location] != nil && h.chance(20):
				h.Logf("%s is removed", location)
				delete(h.files, location)
				for _, s := range h.sites {
					s.remove(location)
				}
			}
		}
	}
}

func (h *story) revise(location string, damaged bool) {
	f := &file{cut: damaged}
	if old := h.files[location]; old != nil {
		f.lines = slices.DeleteFunc(slices.Clone(old.lines), func(line) bool { return h.chance(30) })
	}
	for range 1 + h.random.IntN(4) {
		l := h.line(location)
		if len(f.lines) > 0 && h.chance(15) {
			l = f.lines[h.random.IntN(len(f.lines))]
		}
		f.lines = slices.Insert(f.lines, h.random.IntN(len(f.lines)+1), l)
	}
	// The order of the columns changes what the same bytes mean. Empty lines at the end make every version new.
	text, layout := "id,v,n,tags,op", "%[1]s,%[2]d,%[3]s,%[4]s,%[5]s,\n"
	if h.chance(20) {
		text, layout = "id,n,v,tags,op", "%[1]s,%[3]s,%[2]d,%[4]s,%[5]s,\n"
	}
	text += ",unread\n"
	for _, l := range f.lines {
		text += fmt.Sprintf(layout, l.id, l.version, l.n, l.tags, map[bool]string{true: "D"}[l.deletion])
	}
	h.Logf("%s, cut %v:\n%s", location, damaged, text)
	pack := gzipped
	if damaged {
		pack = cut
	}
	h.files[location] = f
	for _, s := range h.sites {
		s.write(location, pack(text+strings.Repeat("\n", len(h.days))))
	}
}

func (h *story) line(location string) line {
	l := line{
		id: fmt.Sprint("k", h.random.IntN(7)), version: h.random.IntN(3), n: fmt.Sprint(h.random.IntN(3)),
		tags: []string{"x", "x;y", "y;x"}[h.random.IntN(3)],
	}
	switch {
	case !h.keyless && !inSnapshot(location) && h.chance(15):
		l.deletion = true
	case (inSnapshot(location) || len(h.folders) == 1) && h.chance(15):
		l.n = "oops"
	}
	return l
}

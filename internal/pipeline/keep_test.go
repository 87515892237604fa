package pipeline

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/archive"
)

// keepSince applies `keep` to what was superseded before cutoff.
func (s *site) keepSince(cutoff time.Time) (*Summary, error) {
	return s.pipeline().work(s.Context(), &job{each: func(d *dataset, name string) error { return d.keepSince(s.Context(), name, cutoff, 0) }})
}

// current is dump without the history.
func (s *site) current() string {
	parts := strings.Split(s.dump(), "\n")
	return strings.Join(append([]string{parts[1], parts[3]}, parts[5:]...), "\n")
}

func (s *site) verifiesAndTraces() {
	s.Helper()
	v, err := s.pipeline().Verify(s.Context())
	s.must(err)
	s.equal("verify", strings.Join(v.Problems, "\n"), "")
	for _, rid := range strings.Fields(s.query("select _rid from d.t union select _rid from d.t_history")) {
		trace, err := s.pipeline().Trace(s.Context(), rid)
		s.must(err)
		for i, version := range trace.Versions {
			if origin := trace.Origins[i]; origin.Raw == "" && (version.EndedRun == 0 || !origin.Expired) {
				s.Fatalf("%s has no bytes: %+v", rid, origin)
			}
		}
	}
}

// TestKeepChangesNoCurrentTable tells a random history to a site that keeps everything, and to one that keeps a day or two.
func TestKeepChangesNoCurrentTable(t *testing.T) {
	t.Parallel()
	for number, sh := range shapes {
		for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
			t.Run(fmt.Sprint(sh.name, " ", seed), func(t *testing.T) {
				t.Parallel()
				h := &story{T: t, shape: sh, files: map[string]*file{}, random: rand.New(rand.NewPCG(uint64(seed), uint64(100+number)))}
				h.playKeeping([]string{"duckdb", "postgres"}[(seed+number)%2])
			})
		}
	}
}

func (h *story) playKeeping(engine string) {
	plain, keeping := newSite(h.T, "duckdb", h.dataset(false), h.source(false)), newSite(h.T, engine, h.dataset(false), h.source(false))
	h.sites = []*site{plain, keeping}
	both := func(command func(*site) (*Summary, error)) (held bool) {
		for _, s := range h.sites {
			summary, err := command(s)
			s.must(err)
			s.markRuns()
			held = summary.Sources[0].Held
		}
		keeping.equal("the current tables", keeping.current(), plain.current())
		return held
	}
	var ends []time.Time
	for today := range daysPerHistory + 1 {
		h.publish()
		if both((*site).tryRun) && (today == daysPerHistory || h.chance(60)) {
			both((*site).tryApprove)
		}
		h.days, ends = append(h.days, day{}), append(ends, time.Now())
		cutoff := ends[max(0, today-h.random.IntN(3))]
		if h.chance(40) {
			keeping.fault.set(killAfter(h.random.IntN(12)))
			if _, err := keeping.keepSince(cutoff); err != nil && !errors.Is(err, errKilled) {
				h.Fatal(err)
			}
			keeping.fault.set(nil)
		}
		_, err := keeping.keepSince(cutoff)
		keeping.must(err)
		if today == daysPerHistory/2 {
			keeping.loseState()
			both((*site).tryRebuild)
		} else if h.chance(30) {
			keeping.remove(".millrace/cache")
		}
	}
	manifests, err := keeping.pipeline().Archive.Outlines(h.Context(), "d", "s", nil)
	if keeping.must(err); archive.RetainsAfter(manifests) == 0 {
		h.Error("no retention was recorded")
	}
	keeping.verifiesAndTraces()
	keeping.loseState()
	both((*site).tryRebuild)
	for _, s := range h.sites {
		s.write(datasetFile, h.dataset(false)+"  other: {columns: {x: text}}\n")
		_, err := s.tryRun()
		s.must(err)
	}
	const values = "select id, v, n, _rid, tag from d.t left join d.tags using (_rid)"
	keeping.equal("after an edit", keeping.query(values), plain.query(values))
}

func TestKeepSparesADocumentThatAnotherSourceHas(t *testing.T) {
	s := start(t, plainTable, snapshot+"max_removed: 100%\n")
	s.write("datasets/d/other.yaml", "fetch: {files: {path: other/*}}\nformat: {csv: {}}\n")
	large := "id,n,pad\n1,1," + strings.Repeat("x", 1<<20) + "\n"
	s.write("in/a.csv", large)
	s.write("other/a.csv", large)
	s.run("+1; +1")
	s.csv("in/a.csv", "id,n 1,2")
	s.run("; ~1")
	_, err := s.keepSince(time.Now())
	s.must(err)
	s.loseState()
	s.expect(s.tryRebuild, "+1; +1")
	s.rows("1,1 1,2")
}

func TestADroppedDocumentMayReturn(t *testing.T) {
	s := start(t, plainTable, snapshot)
	large := "id,n,pad\n1,1," + strings.Repeat("x", 1<<20) + "\n"
	for i, text := range []string{large, "id,n,pad\n1,2,\n", large} {
		s.write("in/a.csv", text)
		_, err := s.tryRun()
		s.must(err)
		summary, err := s.keepSince(time.Now())
		s.must(err)
		if freed := summary.Sources[0].Freed; i > 0 && (freed == nil || freed.Dropped != 1) {
			t.Fatalf("freed %+v, want one document dropped", freed)
		}
	}
	s.verifiesAndTraces()
	trace, err := s.pipeline().Trace(s.Context(), s.query("select _rid from d.t"))
	s.must(err)
	if trace.Origins[2].Redacted {
		t.Error("the original is back, and is said to be gone")
	}
	s.expect(s.tryRebuild, "+1")
	s.has("select id, n, _run from d.t", "1,1,3")
}

func TestAPageThatCannotBeThinnedCountsOnlyInPart(t *testing.T) {
	s := start(t, plainTable, "fetch: {files: {path: in/*}}\nmode: snapshot\nformat: {html: {}}\ntables: {t: {each: p, columns: {id: b, n: i}}}\n")
	for i, n := range []int{1, 20, 1} {
		s.write("in/a.html", fmt.Sprintf("<html><p><b>1</b><i>1</i></p><p><b>2</b><i>%d</i></p>%s</html>", n, strings.Repeat(" ", i)))
		s.run([]string{"+2", "~1", "~1"}[i])
	}
	summary, err := s.keepSince(time.Now())
	s.must(err)
	if freed := summary.Sources[0].Freed; freed == nil || freed.Dropped != 1 || freed.Thinned != 0 {
		t.Fatalf("freed %+v, want the second page dropped and the first whole", freed)
	}
	s.verifiesAndTraces()
	s.expect(s.tryRebuild, "+2")
	s.has("select id, n, _run from d.t", "1,1,1 2,1,3")
}

func TestKeepThinsEachFormat(t *testing.T) {
	for name, c := range map[string]struct{ format, tables, layout string }{
		"a.csv":    {"csv", "{}", "id,n\r\n1,1\r\n\"2\",%d\r\n3,3\r\n"},
		"a.csv.gz": {"csv", "{}", "id,n\n1,1\n2,%d\n3,3\n"},
		"a.json":   {"json", "{}", `[{"id": 1, "n": 1}, {"id": 2, "n": %d}, {"id": 3, "n": 3}]`},
		"a.xml":    {"xml", "{each: r}", "<all><r><id>1</id><n>1</n></r>\n<r><id>2</id><n>%d</n></r><r><id>3</id><n>3</n></r></all>"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, plainTable, "fetch: {files: {path: in/*}}\nformat: {"+c.format+": {}}\ntables: {t: "+c.tables+"}\n")
			for n, want := range []string{"+3", "~1"} {
				text := fmt.Sprintf(c.layout, n*100)
				if strings.HasSuffix(name, ".gz") {
					text = gzipped(text)
				}
				s.write("in/"+name, text)
				s.run(want)
			}
			const rows = "select id, n, _document, _position, _run from d.t"
			want := s.query(rows)
			summary, err := s.keepSince(time.Now())
			s.must(err)
			if freed := summary.Sources[0].Freed; freed == nil || freed.Thinned != 1 {
				t.Fatalf("freed %+v, want one document thinned", freed)
			}
			s.verifiesAndTraces()
			s.expect(s.tryRebuild, "+3")
			s.has(rows, want)
		})
	}
}

func TestAnEditThatRevivesARemovedRecordIsHeld(t *testing.T) {
	source := func(mode, each string) string {
		return "fetch: {files: {path: in/*}}\nformat: {html: {}}\nmode: " + mode + "\ntables: {t: {each: " + each + ", columns: {id: b, n: i}}}\n"
	}
	onBothEngines(t, plainTable, source("snapshot", "p"), func(s *site) {
		for i, rows := range []string{"<p><b>2</b><i>1</i></p>", "<p><b>2</b><i>2</i></p>", ""} {
			s.write("in/a.html", "<html><p><b>1</b><i>1</i></p>"+rows+"</html>")
			s.run([]string{"+2", "~1", "-1"}[i])
		}
		_, err := s.keepSince(time.Now())
		s.must(err)
		s.write(sourceFile, source("snapshot", "body p"))
		s.run("")
		s.write(sourceFile, source("updates", "p"))
		s.held("held", "1 of the records of t would come from superseded documents")
		s.rows("1,1")
	})
}

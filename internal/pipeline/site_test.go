package pipeline

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/spread"
	"github.com/millrace/millrace/internal/testenv"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/engines"
)

const (
	datasetFile = "datasets/d/dataset.yaml"
	sourceFile  = "datasets/d/s.yaml"

	plainTable = "tables: {t: {key: [id], columns: {id: text, n: integer}}}"
	updates    = "fetch: {files: {path: in/*}}\nformat: {csv: {}}\n"
	snapshot   = updates + "mode: snapshot\n"
)

// site is a project with one dataset, d. Each command reads its files afresh.
type site struct {
	*testing.T
	dir          string
	address      string
	house        warehouse.Warehouse
	rememberFrom int64
	ledgerLimits ledger.Limits
	summaries    summaries
	checkpoints  checkpoints
	// fetcher, if set, stands in for that of the first source.
	fetcher fetch.Fetcher
	fault   fault
	pool    spread.Pool
	// lastRuns holds the number of the last run after each command of a story.
	lastRuns []string
}

func newSite(t *testing.T, engine, dataset, source string) *site {
	t.Helper()
	for _, name := range []string{"MILLRACE_WAREHOUSE", "MILLRACE_ARCHIVE"} {
		if os.Getenv(name) != "" {
			t.Fatalf("unset %s: tests must not reach real data", name)
		}
	}
	s := &site{T: t, dir: t.TempDir(), ledgerLimits: ledger.DefaultLimits, summaries: defaultSummaries}
	s.address = s.path(".millrace/warehouse.duckdb")
	if engine == "postgres" {
		s.address = testenv.Postgres(t)
	}
	s.write("millrace.yaml", "name: test")
	s.write(datasetFile, dataset)
	s.write(sourceFile, source)
	s.connect()
	t.Cleanup(func() { _ = s.house.Close() })
	return s
}

// start makes a site on DuckDB, for a test that runs beside the others.
func start(t *testing.T, dataset, source string) *site {
	t.Helper()
	t.Parallel()
	return newSite(t, "duckdb", dataset, source)
}

func onBothEngines(t *testing.T, dataset, source string, test func(s *site)) {
	t.Parallel()
	for _, engine := range []string{"duckdb", "postgres"} {
		t.Run(engine, func(t *testing.T) { test(newSite(t, engine, dataset, source)) })
	}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) connect() {
	var err error
	s.house, err = engines.Open(s.address, s.path(".millrace"))
	s.must(err)
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// write makes a file. A source that names no table fills t.
func (s *site) write(name, text string) {
	if strings.Contains(text, "fetch:") && !strings.Contains(text, "tables:") {
		text += "\ntables: {t: {}}\n"
	}
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o644))
}

// csv writes a file whose lines are given apart by spaces.
func (s *site) csv(name, lines string) { s.write(name, strings.Join(strings.Fields(lines), "\n")+"\n") }

func (s *site) remove(name string) { s.must(os.RemoveAll(s.path(name))) }

// loseState leaves nothing but the project's files and the archive.
func (s *site) loseState() {
	if s.house.Engine() == "postgres" {
		s.exec("drop schema if exists d, _millrace cascade")
	}
	s.must(s.house.Close())
	s.remove(".millrace")
	s.connect()
}

func (s *site) exec(statement string) {
	s.Helper()
	tx, err := s.house.Begin(s.Context())
	s.must(err)
	defer tx.Rollback()
	_, err = tx.Exec(s.Context(), statement)
	s.must(err)
	s.must(tx.Commit(s.Context()))
}

func (s *site) pipeline() *Pipeline {
	s.Helper()
	loaded, err := project.Load(s.dir)
	s.must(err)
	if s.fetcher != nil {
		loaded.Datasets[0].Sources[0].Fetchers[0] = s.fetcher
	}
	store, err := archive.New(s.Context(), &faultyStore{root: loaded.Archive, fault: &s.fault})
	s.must(err)
	pipe := &Pipeline{
		Project: loaded, Archive: store, Warehouse: faultyWarehouse{s.house, &s.fault},
		Progress: progress.Silent{}, rememberFrom: s.rememberFrom, checkpoints: s.checkpoints, state: &lazyState{},
		ledgerLimits: s.ledgerLimits, summaries: s.summaries, Pool: s.pool, leastShare: 1,
	}
	s.Cleanup(func() { _ = pipe.state.close() })
	return pipe
}

func (s *site) tryRun() (*Summary, error) { return s.pipeline().Run(s.Context(), Request{}) }

func (s *site) tryApprove() (*Summary, error) {
	return s.pipeline().Approve(s.Context(), []string{"d"})
}

func (s *site) tryRebuild() (*Summary, error) { return s.pipeline().Rebuild(s.Context(), nil) }

func (s *site) tryAccept() (*Summary, error) {
	return s.pipeline().Accept(s.Context(), nil, func(load.Failure) bool { return true })
}

// expect runs a command and checks its summary, spelled as by describe.
func (s *site) expect(command func() (*Summary, error), want string) *Summary {
	s.Helper()
	summary, err := command()
	s.must(err)
	s.equal("the summary", describe(summary), want)
	return summary
}

func (s *site) run(want string) *Summary {
	s.Helper()
	return s.expect(s.tryRun, want)
}

// describe spells each result as "+added ~changed -removed =duplicates !failed held incomplete", less what is zero.
func describe(summary *Summary) string {
	var results []string
	for _, r := range summary.Sources {
		var parts []string
		for i, count := range []int64{r.Added, r.Changed, r.Removed, r.Duplicates, r.Failed} {
			if count != 0 {
				parts = append(parts, fmt.Sprintf("%c%d", "+~-=!"[i], count))
			}
		}
		if r.Held {
			parts = append(parts, "held")
		}
		if len(r.Incomplete) > 0 {
			parts = append(parts, "incomplete")
		}
		results = append(results, strings.Join(parts, " "))
	}
	return strings.Join(results, "; ")
}

func (s *site) equal(what, got, want string) {
	s.Helper()
	if got != want {
		s.Fatalf("%s:\n got %s\nwant %s", what, got, want)
	}
}

// query returns sorted rows, apart by spaces, with commas between values.
func (s *site) query(query string) string {
	s.Helper()
	rows, err := warehouse.Strings(s.Context(), s.house, query)
	s.must(err)
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, ","))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func (s *site) has(query, want string) {
	s.Helper()
	s.equal(query, s.query(query), want)
}

func (s *site) rows(want string) {
	s.Helper()
	s.has("select id, n from d.t", want)
}

func (s *site) failures() []load.Failure {
	s.Helper()
	var all []load.Failure
	s.must(s.pipeline().Failures(s.Context(), nil, load.Filter{Either: true}, func(f load.Failure) error {
		all = append(all, f)
		return nil
	}))
	return all
}

// failing checks the places of the listed failures.
func (s *site) failing(want ...string) {
	s.Helper()
	var places []string
	for _, f := range s.failures() {
		places = append(places, f.Place())
	}
	s.equal("the failures", strings.Join(places, "; "), strings.Join(want, "; "))
}

// numbered gives a CSV's lines for the ids from first to last, each followed by rest.
func numbered(first, last int, rest string) string {
	var lines strings.Builder
	for id := first; id <= last; id++ {
		fmt.Fprintf(&lines, " %d,%s", id, rest)
	}
	return lines.String()
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

// cut is a gzip of text that lacks its trailer.
func cut(text string) string {
	whole := gzipped(text)
	return whole[:len(whole)-8]
}

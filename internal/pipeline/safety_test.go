package pipeline

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/warehouse"
)

func (s *site) archived() string {
	var names []string
	s.must(filepath.WalkDir(s.path("archive"), func(path string, _ os.DirEntry, err error) error {
		names = append(names, path)
		return err
	}))
	return strings.Join(names, "\n")
}

func TestDryRunStoresNothing(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.csv("in/a.csv", "id,n 1,1 2,2")
	s.run("+2")
	before := s.archived()
	s.csv("in/a.csv", "id,n 1,5 3,3 4,oops")
	s.expect(func() (*Summary, error) { return s.pipeline().Run(s.Context(), Request{DryRun: true}) }, "+1 ~1 -1 !1")
	s.equal("the archive", s.archived(), before)
	s.rows("1,1 2,2")
	s.failing()
	s.run("+1 ~1 -1 !1")
}

func TestFullDiskLeavesTheLastCommittedState(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.csv("in/a.csv", "id,n 1,1")
	s.run("+1")
	s.csv("in/a.csv", "id,n 1,2")
	for _, full := range []string{"archive create", "archive packs", "archive manifests/d/s", "insert t", "archive runs/d", "commit"} {
		s.fault.set(func(operation string) error {
			if operation == full {
				return syscall.ENOSPC
			}
			return nil
		})
		if _, err := s.tryRun(); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "d.s: ") {
			t.Fatalf("%s: got %v", full, err)
		}
		s.rows("1,1")
		s.failing()
	}
	s.fault.set(nil)
	s.run("~1")
	s.has("select n, _ended from d.t_history", "1,changed")
}

func TestLostConnectionLeavesTheLastCommittedState(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres", plainTable, snapshot)
	s.csv("in/a.csv", "id,n 1,1")
	s.run("+1")
	s.csv("in/a.csv", "id,n 1,2")
	s.fault.set(func(operation string) (err error) {
		if operation == "insert t" {
			_, err = warehouse.Strings(t.Context(), s.house,
				"select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = current_database() and backend_xid is not null")
		}
		return err
	})
	if _, err := s.tryRun(); err == nil || !strings.Contains(err.Error(), "connection") {
		t.Fatalf("got %v", err)
	}
	s.fault.set(nil)
	s.rows("1,1")
	s.run("~1")
}

func TestUsersViewSurvivesAnAddedColumn(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres", plainTable, updates)
	s.csv("in/a.csv", "id,n,note 1,1,x")
	s.run("+1")
	s.exec("create view public.mine as select id, n from d.t")
	s.write(datasetFile, "tables: {t: {key: [id], columns: {id: text, note: text, n: integer}}}")
	s.run("~1")
	s.has("select * from public.mine", "1,1")
	s.has("select note from d.t", "x")
}

func TestDamagedArchiveIsNeverThePublishersFailure(t *testing.T) {
	for folder, rows := range map[string]string{"packs": "", "documents/*": numbered(1, 1500, strings.Repeat("0", 1000))} {
		s := newSite(t, "duckdb", "tables: {t: {key: [id], columns: {id: text, n: text}}}", snapshot)
		s.csv("in/a.csv", "id,n 0,0"+rows)
		_, err := s.tryRun()
		s.must(err)
		before := s.query("select count(*) from d.t")
		stored, _ := filepath.Glob(s.path("archive/" + folder + "/*"))
		data, err := os.ReadFile(stored[0])
		s.must(err)
		data[len(data)-6] ^= 1
		s.must(os.WriteFile(stored[0], data, 0o644))
		_, err = s.tryRebuild()
		if _, ok := errors.AsType[*archive.DamageError](err); !ok {
			t.Fatalf("%s: got %v", folder, err)
		}
		s.has("select count(*) from d.t", before)
		s.failing()
	}
}

func TestRunsAtOnceApplyOnce(t *testing.T) {
	onBothEngines(t, plainTable, snapshot, func(s *site) {
		s.csv("in/a.csv", "id,n 1,1")
		var running sync.WaitGroup
		errs := make([]error, 3)
		for i := range errs {
			pipe := s.pipeline()
			running.Go(func() { _, errs[i] = pipe.Run(s.Context(), Request{}) })
		}
		running.Wait()
		s.must(errors.Join(errs...))
		s.rows("1,1")
		s.has("select count(*) from d.t_history", "0")
	})
}

func TestDroppedTableIsRestoredAndALostArchiveEmptiesNothing(t *testing.T) {
	onBothEngines(t, plainTable, snapshot, func(s *site) {
		s.csv("in/a.csv", "id,n 1,1")
		s.run("+1")
		s.exec("drop table d.t")
		s.run("+1")
		s.remove("archive")
		defer func() {
			if _, err := os.Stat(s.path("archive")); err == nil {
				s.Error("something was written to the wrong archive")
			}
		}()
		for _, command := range []func() (*Summary, error){s.tryRun, s.tryRebuild} {
			if _, err := command(); err == nil || !strings.Contains(err.Error(), "`archive`") {
				s.Fatalf("got %v", err)
			}
			s.rows("1,1")
		}
	})
}

func TestALostArchiveRenumbersNoEntity(t *testing.T) {
	s := newSite(t, "duckdb", "tables: {t: {key: [id], columns: {id: text, n: text}}}", snapshot)
	s.write("entities/o.yaml", "kind: organization\nnames: [d.t.n]")
	s.csv("in/a.csv", "id,n 1,Zeta")
	s.run("+1")
	s.csv("in/a.csv", "id,n 1,Zeta 2,Acme")
	s.run("+1")
	s.remove("archive")
	if _, err := s.tryRebuild(); err == nil || !strings.Contains(err.Error(), "no decisions of entities.o") {
		t.Fatalf("got %v", err)
	}
	s.has("select id, name from entities.o", "1,Zeta 2,Acme")
}

// A first load may send rows before it knows which of them win.
func TestFirstLoadOfALargeDocumentKeepsOnlyWinners(t *testing.T) {
	rows := func(first, last int, n string) string {
		return "id,n" + strings.ReplaceAll(numbered(first, last, n), " ", "\n") + "\n"
	}
	document := zipped("a.csv", rows(1, 30000, "1")+"7,2\n7,oops\n", "b.csv", rows(29001, 31000, "3"), "c.csv.gz", cut(rows(30501, 40000, "4")))
	for name, table := range map[string]struct{ dataset, summary, counts string }{
		"keyed":   {plainTable, "+31000 =1001 !2", "1,28999 2,1 3,2000"},
		"keyless": {"tables: {t: {columns: {id: text, n: integer}}}", "+32001 !2", "1,30000 2,1 3,2000"},
	} {
		t.Run(name, func(t *testing.T) {
			onBothEngines(t, table.dataset, updates, func(s *site) {
				s.write("in/a.zip", document)
				s.run(table.summary)
				s.has("select n, count(*) from d.t group by n", table.counts)
			})
		})
	}
}

func TestASecretInForIsInNoManifest(t *testing.T) {
	const secret = "hush/hush 123"
	t.Setenv("TENANT_KEY", secret)
	s := newSite(t, "duckdb", plainTable, "fetch:\n  for: {key: [\"${TENANT_KEY}\"]}\n  files: {path: 'in/{key}.csv'}\nformat: {csv: {}}\n")
	s.csv("in/"+secret+".csv", "id,n 1,1")
	s.run("+1")
	s.run("")
	manifest, err := s.pipeline().Archive.Manifest(s.Context(), "d", "s", 1)
	s.must(err)
	found := manifest.Feeds[0].Documents[0].Found
	s.equal("the document", found.Location+" "+found.Values.Map()["key"], "in/${TENANT_KEY}.csv ${TENANT_KEY}")
}

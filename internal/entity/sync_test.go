package entity_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/entity"
	"github.com/millrace/millrace/internal/stamp"
)

const (
	entities = "select id, name from entities.e order by id"
	merged   = "select id, successor_id from entities.e_merged order by id"
)

func TestAnIDOutlivesItsSpellings(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		f.load("WENDLE TILES INC", "WENDLE TILES INC", "Quillon Bank", "", " ")
		f.sync()
		f.expect(entities, "1|WENDLE TILES INC; 2|Quillon Bank")
		if result := f.sync(); result != nil {
			f.Errorf("a sync with nothing new did %+v", result)
		}
		f.load("Wendle Tiles, Inc.")
		if got, want := *f.sync(), (entity.Result{Name: "e", Entities: 1, Names: 1, Added: 1, Removed: 2}); got != want {
			f.Errorf("got %+v, want %+v", got, want)
		}
		f.expect(entities, "1|Wendle Tiles, Inc.")
		f.loseCaches()
		f.load("Orrery Works", "Quillon Bank")
		f.sync()
		f.expect(entities, "2|Quillon Bank; 4|Orrery Works")
	})
}

func TestRemovingAnOverrideBringsBackTheIDs(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		f.load("Wendle Tiles Inc", "Wendle Tiles Inc", "WENDLE TILES, INC", "Quillon Bank")
		f.sync()
		f.expect(entities, "1|Wendle Tiles Inc; 2|Quillon Bank")
		f.Entity.Overrides = entity.Overrides{{Merge: []string{"quillon  bank", "Wendle Tiles Inc"}}}
		f.sync()
		f.expect(entities, "1|Wendle Tiles Inc")
		f.expect(merged, "2|1")
		f.Entity.Overrides = entity.Overrides{{Split: []string{"WENDLE TILES, INC", "Wendle Tiles Inc"}}}
		f.sync()
		f.expect(entities, "1|Wendle Tiles Inc; 2|Quillon Bank; 3|WENDLE TILES, INC")
		f.expect(merged, "")
		f.Entity.Overrides = nil
		f.sync()
		f.expect(entities, "1|Wendle Tiles Inc; 2|Quillon Bank")
		f.expect(merged, "3|1")
	})
}

func TestDoubtsAndNamesFollowTheMentions(t *testing.T) {
	const doubts = "select name, other_name, joined from entities.e_doubts order by joined"
	onBothWarehouses(t, func(f *fixture) {
		f.useDetails()
		f.load("Baker Mills", "Wendle Tiles Group", "Wendle Tiles Group")
		f.sync()
		f.load("Baker Mills", "Wendle Tiles Group", "Wendle Tiles Group", "Barker Mills", "Wendle Tiles||TX", "Wendle Tiles||tx", "Wendle Tiles||Tx")
		f.sync()
		f.expect(entities, "1|Wendle Tiles; 2|Baker Mills; 6|Barker Mills")
		f.expect(doubts, "Baker Mills|Barker Mills|false; Wendle Tiles Group|Wendle Tiles|true")
		f.load("Wendle Tiles Group", "Barker Mills")
		f.sync()
		f.expect(entities, "1|Wendle Tiles Group; 6|Barker Mills")
		f.expect(doubts, "")
	})
}

func TestAnOverrideFindsAccentsHoweverTheyAreEncoded(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		f.load("Cafe\u0301 Wendle", "Quillon Bank")
		f.sync()
		f.Entity.Overrides = entity.Overrides{{Merge: []string{"Caf\u00e9 Wendle", "Quillon Bank"}}}
		f.sync()
		f.expect(merged, "2|1")
	})
}

func TestOneSmallChangeNamesItsEntities(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		synced := func() stamp.Stamps {
			f.sync()
			stamps, err := stamp.All(f.Context(), f.Warehouse)
			f.must(err)
			return stamps
		}
		expect := func(before, now stamp.Stamps, want string) {
			f.Helper()
			if got := fmt.Sprint(f.Entity.Touched(before, now)); got != want {
				f.Errorf("got %s, want %s", got, want)
			}
		}
		f.load("Wendle Tiles Inc", "Quillon Bank")
		first := synced()
		expect(nil, first, "[] false")
		f.load("Wendle Tiles Inc", "Quillon Bank", "Orrery Works")
		expect(first, synced(), "[3] true")
		f.load("Wendle Tiles Inc", "Quillon Bank", "Orrery Works")
		second := synced()
		expect(first, second, "[3] true")
		f.Entity.Overrides = entity.Overrides{{Merge: []string{"Quillon Bank", "Orrery Works"}}}
		third := synced()
		expect(second, third, "[2 3] true")
		expect(first, third, "[] false")
	})
}

func TestAddingIdentifiersKeepsIDsAndRegroups(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		f.load("Wendle Tiles|12-3456789|TX", "Wendle Tiles|123456789|NY", "WT Holdings|123456789|CA", "Orrery Works|N/A", "Quillon Bank|N/A")
		f.sync()
		f.expect(entities, "1|Wendle Tiles; 2|Orrery Works; 3|Quillon Bank; 4|WT Holdings")
		f.useDetails()
		f.sync()
		f.expect(entities, "1|Wendle Tiles; 2|Orrery Works; 3|Quillon Bank")
		f.expect(merged, "4|1")
	})
}

func TestCachesCatchUpWithSmallArrivals(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		rows := slices.Repeat([]string{"Orrery Works"}, 200)
		for i := range rows {
			rows[i] += fmt.Sprint(" ", i)
		}
		var first os.FileInfo
		for _, arrival := range []string{"Quillon Bank", "Wendle Tiles Inc", "WENDLE TILES, INC."} {
			rows = append(rows, arrival)
			f.load(rows...)
			f.sync()
			cache, err := os.Stat(filepath.Join(f.CacheDir, "e.index"))
			f.must(err)
			if first = cmp.Or(first, cache); !os.SameFile(first, cache) {
				f.Error("one name had the whole cache written again")
			}
		}
		f.expect("select entity_id from entities.e_names where _number > 201", "202; 202")
	})
}

var errKilled = errors.New("killed")

// dyingArchive stops a sync between the archive and the warehouse.
type dyingArchive struct{ entity.Archive }

func (a dyingArchive) PutDecision(ctx context.Context, name string, decision *archive.Decision) error {
	return errors.Join(a.Archive.PutDecision(ctx, name, decision), errKilled)
}

func TestRandomHistoriesEqualTheirRebuilds(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		name := func() string {
			return pick("Wendle Tiles", "Wendel Tiles", "Wendle Tile Group", "Quillon Bank", "Quillon Banks", "Orrery") + pick("", " Inc", " LLC")
		}
		f.useDetails()
		var rows []string
		for step := range 7 {
			rows = slices.DeleteFunc(rows, func(string) bool { return random.IntN(4) == 0 })
			for range 5 {
				rows = append(rows, name()+"|"+pick("", "", "", "", "11", "22")+"|"+pick("", "", "TX", "FL"))
			}
			f.load(rows...)
			switch step % 7 {
			case 2:
				f.Entity.Overrides = entity.Overrides{{Merge: []string{name(), name()}}}
			case 3:
				f.loseCaches()
			case 4:
				dying := f.Store
				dying.Archive = dyingArchive{f.Archive}
				if _, err := dying.Sync(f.Context(), false); !errors.Is(err, errKilled) {
					f.Fatalf("the sync was not cut short: %v", err)
				}
			case 5:
				f.Entity.Overrides = entity.Overrides{{Split: []string{"Wendle Tiles", "Wendle Tiles Inc"}}}
			}
			var twice errgroup.Group
			for range 2 {
				twice.Go(func() error {
					_, err := f.Sync(f.Context(), false)
					return err
				})
			}
			f.must(twice.Wait())
			f.expect(`select count(*) from d.t join entities.e_names n on n.name = firm and n.ein is not distinct from tax and n.state is not distinct from t.state
				join entities.e on id = entity_id`, f.query("select count(*) from d.t"))
			revised := f.dump()
			_, err := f.Sync(f.Context(), true)
			f.must(err)
			if rebuilt := f.dump(); rebuilt != revised {
				f.Fatalf("step %d left\n%s\nand a rebuild\n%s", step, revised, rebuilt)
			}
		}
	})
}

func TestAddOverrideKeepsTheFileAndRefusesContradictions(t *testing.T) {
	dir, e := t.TempDir(), &entity.Entity{Name: "e"}
	path := filepath.Join(dir, "entities", "e.overrides.yaml")
	f := &fixture{T: t}
	f.must(os.Mkdir(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path, []byte("# Reviewed"), 0o600))
	awkward := []string{`A, "B": ${HOME} #1`, "null", "C\nD"}
	f.must(e.AddOverride(t.Context(), dir, entity.Override{Split: awkward}))
	f.must(e.AddOverride(t.Context(), dir, entity.Override{Merge: awkward, Note: "On second thoughts: yes"}))
	if err := e.AddOverride(t.Context(), dir, entity.Override{Split: awkward[1:]}); err == nil || !strings.Contains(err.Error(), "other overrides merge") {
		t.Errorf("a contradiction gave %v", err)
	}
	data, err := os.ReadFile(path)
	f.must(err)
	all, err := entity.ParseOverrides("e.overrides.yaml", data)
	f.must(err)
	if !strings.HasPrefix(string(data), "# Reviewed\n") || len(all) != 2 || !slices.Equal(all[1].Merge, awkward) {
		t.Errorf("the file is\n%s", data)
	}
}

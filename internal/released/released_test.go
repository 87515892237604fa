package released

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/millrace/millrace/internal/pipeline"
)

// eachFixture unpacks every release's project for each engine. answers has what that release said of it.
func eachFixture(t *testing.T, use func(f folder, answers *txtar.Archive)) {
	fixtures := must(filepath.Glob("testdata/format-*"))
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, fixture := range fixtures {
		for _, engine := range engines {
			t.Run(filepath.Base(fixture)+"/"+engine, func(t *testing.T) {
				f, from := newFolder(t, engine), filepath.Join(fixture, engine)
				f.program("tar", "-C", f.dir, "-xzmf", from+".tar.gz")
				if f.database != "" {
					f.program("psql", "-X1q", "-v", "ON_ERROR_STOP=1", "-d", f.database, "-f", from+".sql")
				}
				use(f, must(txtar.ParseFile(from+".txtar")))
			})
		}
	}
}

func (f folder) answersAsBefore(when string, answers *txtar.Archive) {
	f.Helper()
	for _, question := range answers.Files {
		if got := f.sql(question.Name); got != string(question.Data) {
			f.Errorf("%s, %s gives\n%swant\n%s", when, question.Name, got, question.Data)
		}
	}
	if got := f.news(); got != string(answers.Comment) {
		f.Errorf("%s, the watches are\n%swant\n%s", when, got, answers.Comment)
	}
}

func (f folder) runs() string {
	return strings.Join(must(filepath.Glob(filepath.Join(f.dir, "archive/runs/*/*"))), "\n")
}

func TestOpensWhole(t *testing.T) {
	eachFixture(t, func(f folder, answers *txtar.Archive) {
		f.answersAsBefore("at first", answers)
		f.expect("history", f.sql("select id, capital, _ended from registry.firms_history"), "a,100.50,changed", "c,7.00,removed")
		f.expect("the watch", f.news(), "changed a", "added e")
		f.expect("failures", f.exits(0, "failures", "--json"), "Ostrevane Glass,plenty")
		f.expect("status", f.exits(0, "status"), "held")
		f.exits(0, "verify")

		before := f.runs()
		f.exits(0, "run", "--offline", "registry", "market")
		if after := f.runs(); after != before {
			f.Errorf("an offline run made the runs\n%s\nfrom\n%s", after, before)
		}
		f.exits(0, "run", "registry", "market")
		f.answersAsBefore("after a run of the same files", answers)
		f.expect("search", f.exits(0, "search", "firms", "quillon"), "Bank", "1 of 1")
		f.goesOn()
	})
}

// goesOn loads what was waiting, and a new file.
func (f folder) goesOn() {
	const wendle = "select distinct entity_id from entities.organizations_names where lower(name) like 'wendle%'"
	entity := f.sql(wendle)
	f.exits(0, "resume", "site")
	f.exits(0, "approve", "permits.town")
	firms := string(must(os.ReadFile(filepath.Join(f.dir, "in/firms.csv"))))
	f.write("in/firms.csv", strings.Replace(firms, "plenty", "5.00", 1)+"g,Wendle Tiles Limited,9.00,,,,,,\n")
	f.exits(0, "run")
	// The file still has d, which was forgotten.
	f.expect("firms", f.sql("select id from registry.firms order by id"), "id\na\nb\ne\nf\ng\n")
	f.expect("the approved hold", f.sql("select id from permits.permits order by id"), "id\np3\n")
	f.expect("events", f.sql("select id from site.events order by id"), "id\nloaded\nwaiting\n")
	f.expect("the model", f.sql("select total from models.capital"), "2167.50")
	f.expect("the watch", f.news(), "added g")
	if got := f.sql(wendle); got != entity {
		f.Errorf("the entity's ID went from %q to %q", entity, got)
	}
	f.exits(0, "verify")
}

func TestRebuilds(t *testing.T) {
	eachFixture(t, func(f folder, answers *txtar.Archive) {
		f.exits(attention, "rebuild")
		f.answersAsBefore("after a rebuild", answers)
		f.exits(0, "verify")
	})
}

func TestLaterFormatsAreRefused(t *testing.T) {
	eachFixture(t, func(f folder, _ *txtar.Archive) {
		refused := func(args ...string) {
			f.Helper()
			f.expect(args[0], f.exits(1, args...), "upgrade Millrace")
		}
		inState := func(statement string) {
			f.withPipeline(func(pipe *pipeline.Pipeline) { must(must(pipe.State(f.Context())).Exec(statement)) })
		}
		inState("insert into river_migration (line, version) values ('main', 999)")
		refused("resume", "site")
		inState("delete from river_migration where version = 999")
		inState("update migrations set version = version + 999")
		refused("resume", "site")
		inState("update migrations set version = version - 999")

		f.exits(0, "sql", "--write", "update _millrace.format set version = 999")
		refused("run")
		refused("rebuild")
		refused("build")
		f.exits(0, "sql", "--write", "update _millrace.format set version = 1")

		f.write("archive/millrace-archive.json", `{"format": 999}`)
		refused("run")
	})
}

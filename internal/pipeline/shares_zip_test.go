package pipeline

import (
	"fmt"
	"strings"
	"testing"
)

// spelling is how a format writes a file, and a record of an id, an n and one more field, whose name is the third value.
type spelling struct{ table, head, record, tail string }

var spellings = map[string]spelling{
	"csv":  {"{where: n != 9}", "id,n,EXTRA\n", "%s,%s,%s\n", ""},
	"xml":  {"{each: r, where: n != 9}", "<all>", "<r><id>%s</id><n>%s</n><%s>x</%[3]s></r>", "</all>"},
	"json": {"{where: n != 9}", "", `{"id": %q, "n": %q, %q: 1}` + "\n", ""},
}

// messyMembers has rows that recur within and across members, bad and skipped records, damaged members, and a zip.
// Only the last member has the day's new field.
func (f spelling) messyMembers(t *testing.T, day int) []string {
	members := make([]string, 12)
	for i := range members {
		extra := fmt.Sprint("extra", day*(i/11))
		text := strings.ReplaceAll(f.head, "EXTRA", extra)
		for _, row := range [][2]string{
			{"same", "1"}, {"same", "1"}, {"rival", fmt.Sprint(10 + i)}, {fmt.Sprint("own", i), fmt.Sprint(day * (i % 2))}, {fmt.Sprint("bad", i), "oops"}, {"left", "9"},
		} {
			text += fmt.Sprintf(f.record, row[0], row[1], extra)
		}
		members[i] = text + f.tail
	}
	members[1], members[9] = cut(members[1]), cut(members[9])
	members[3] = zipOf(t, members[3], members[3])
	members[6] = "<html>Sign in</html>"
	return members
}

func TestDividedZipGivesWhatOneProcessDoes(t *testing.T) {
	t.Parallel()
	for name, f := range spellings {
		for keys, key := range map[string]string{"keyed": "key: [id], ", "keyless": ""} {
			if key == "" && name != "csv" {
				continue // Occurrences are numbered alike in every format.
			}
			t.Run(name+" "+keys, func(t *testing.T) {
				t.Parallel()
				dataset := "tables: {t: {" + key + "columns: {id: text, n: integer}}}"
				source := fmt.Sprintf("fetch: {files: {path: in/*}}\nformat: {%s: {}}\nas_of: \"date(document.name[0:10])\"\ntables: {t: %s}\n", name, f.table)
				alone, helped := newSite(t, "duckdb", dataset, source), newSite(t, "duckdb", dataset, source)
				pool := helped.addReaders(key == "")
				whole := zipOf(t, f.messyMembers(t, 1)...)
				for _, step := range []struct {
					file, text string
					tasks      int64
				}{
					{"2020-01-01.zip", zipOf(t, f.messyMembers(t, 0)...), 2},
					{"2020-01-02.zip", whole, 2},
					{"undated-file.zip", whole, 2},
					{"2020-01-03.zip", whole[:len(whole)-30], 0},
					{"2020-01-04.gz", cut(whole), 0},
					{"2020-01-05.txt", f.messyMembers(t, 2)[11], 0},
				} {
					before := pool.done.Load()
					var told []string
					for _, s := range []*site{alone, helped} {
						s.write("in/"+step.file, step.text)
						summary, err := s.tryRun()
						s.must(err)
						r := summary.Sources[0]
						told = append(told, fmt.Sprintf("%+v %v %v %v %v\n%s\n%s\n%+v", r.Counts, r.Held, r.Incomplete, r.NewFields, r.LostFields,
							s.query("select id, n, _rid, _document, _position from d.t"), s.query("select id, n, _rid, _position from d.t_history"), s.failures()))
						_, err = s.tryAccept()
						s.must(err)
					}
					helped.equal(step.file, told[1], told[0])
					if tasks := pool.done.Load() - before; tasks != step.tasks {
						t.Errorf("%s took %d tasks, want %d", step.file, tasks, step.tasks)
					}
				}
				helped.has("select count(distinct id) from d.t", "11")
			})
		}
	}
}

func TestDividedZipIsRememberedWhole(t *testing.T) {
	s := start(t, plainTable, snapshot)
	pool := s.addReaders(false)
	s.write("in/all.zip", zipOf(t, "id,n\na,1\n", "id,n\nb,1\n", "id,n\nc,1\n"))
	s.run("+3")
	s.write("in/all.zip", zipOf(t, "id,n\na,1\n", "id,n\nb,1\n", "id,n\nc,22\n"))
	s.run("~1")
	s.rows("a,1 b,1 c,22")
	if tasks := pool.asked.Load(); tasks != 2 || s.temporaryObjects() > 0 {
		t.Errorf("%d tasks left %d objects, want 2 for the first version and nothing left", tasks, s.temporaryObjects())
	}
}

package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"golang.org/x/text/encoding/unicode"

	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/watch"
)

const namedTable = "tables: {t: {key: [id], columns: {id: text, name: text}}}"

func (s *site) tryForget(rids ...string) error {
	pipe := s.pipeline()
	plan, err := pipe.PlanForget(s.Context(), rids)
	if err != nil {
		return err
	}
	return pipe.Forget(s.Context(), plan)
}

func (s *site) rid(id string) string { return s.query("select _rid from d.t where id = '" + id + "'") }

// holdsText looks into every layer of compression.
func (s *site) holdsText(data []byte, text string, depth int) bool {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	if lower := bytes.ToLower(data); bytes.Contains(lower, []byte(text)) || bytes.Contains(lower, []byte(wide)) {
		return true
	}
	if depth == 0 {
		return false
	}
	var layers [][]byte
	for _, mark := range []string{"\x28\xb5\x2f\xfd", "\x1f\x8b\x08", "PK\x03\x04", "\xff\x06\x00\x00S2"} {
		for at := 0; bytes.Contains(data[at:], []byte(mark)); at++ {
			at += bytes.Index(data[at:], []byte(mark))
			plain, _ := io.ReadAll(s2.NewReader(bytes.NewReader(data[at:])))
			layers = append(layers, plain)
			s.must(container.Walk(s.Context(), bytes.NewReader(data[at:]), container.Options{TempDir: s.dir}, func(m container.Member) {
				if m.Err == nil && mark[0] != 0xff {
					plain, _ := io.ReadAll(m.Body)
					layers = append(layers, plain)
				}
			}))
		}
	}
	return slices.ContainsFunc(layers, func(layer []byte) bool { return s.holdsText(layer, text, depth-1) })
}

// placesOf lists the files and tables that hold a text in lower case. The publisher's files are left out.
func (s *site) placesOf(text string) string {
	var places []string
	s.must(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(s.dir, path)
		if slices.Contains([]string{"in", "log", "full"}, name) {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // DuckDB has just closed its log.
		}
		if s.holdsText(data, text, 2) {
			places = append(places, name)
		}
		return err
	}))
	for table := range strings.FieldsSeq(s.query(`select table_schema || '.' || table_name from information_schema.tables
		where table_schema not in ('pg_catalog', 'information_schema')`)) {
		if strings.Contains(strings.ToLower(s.query("select * from "+table)), text) {
			places = append(places, table)
		}
	}
	return strings.Join(places, " ")
}

func (s *site) hasNoTraceOf(text string) {
	s.Helper()
	s.equal("the places of "+text, s.placesOf(text), "")
}

func (s *site) verifies() {
	s.Helper()
	found, err := s.pipeline().Verify(s.Context())
	s.must(err)
	s.equal("what verify finds", strings.Join(found.Problems, "; "), "")
}

func TestForgetRedactsEachFormat(t *testing.T) {
	const lines = "id,name\r\na,Ann\r\nb,\"Quixby\r\nMüller\"\r\nc,Cy\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	files := map[string][2]string{
		"csv":    {"format: {csv: {}}", lines},
		"utf16":  {"format: {csv: {}}", wide},
		"latin":  {"format: {csv: {encoding: windows-1252}}", strings.ReplaceAll(lines, "ü", "\xfc")},
		"zip":    {"format: {csv: {members: '*.csv'}}", zipped("read.me", "hello", "x.zip", zipped("1.csv", "id,name\nb,Quixby\n"), "2.csv", lines)},
		"large":  {"format: {csv: {}}", "id,name,more\na,Ann," + strings.Repeat("x", 1<<20-24) + "\nb,Quixby,\nc,Cy,\n"},
		"lines":  {"format: {json: {}}", "{\"id\":\"a\"}\n{\"id\":\"b\",\"name\":\"Quixby\"}\n{\"id\":\"c\"}\n"},
		"nested": {"format: {json: {}}\ntables: {t: {each: rows}}", "{\"rows\":[{\"id\":\"a\"},{\n\"id\":\"b\",\n\"name\":\"Quixby\"},{\"id\":\"c\"}]}"},
		"xml":    {"format: {xml: {}}\ntables: {t: {each: //r}}", "<all><r><id>a</id><name/></r><r x='1'><id>b</id>\n<name>Quixby</name></r><r><id>c</id></r></all>"},
		"cards": {"format: {html: {}}\ntables: {t: {each: 'li[data-n]', columns: {id: b, name: i}}}",
			"<meta charset=latin1><ul><li data-n=1><b>a</b><i>M\xfcller</i><li data-n=Quixby><B>b</B><i>Quixby</i><li data-n=3><b>c</b><i>Cy</i></ul>"},
		"grid": {"format: {html: {table: table}}",
			"<table><tr><th>name<th>id<th>more<tr id=quixby><td rowspan=2>Firm<td>b<td>Quixby<tr><td>a<td>x<tr><td>Cy<td>c<td>y</table>"},
		"pages": {"format: {html: {}}\ntables: {t: {each: main, columns: {id: b, name: i}}}", zipped("a.html", "<main><b>a</b></main>",
			"b.html", "<title>Quixby</title><main><b>b</b><i>Quixby</i></main>", "c.html", "<main><b>c</b></main>")},
		"whole": {"format: {html: {}}\ntables: {t: {columns: {id: b, name: i}}}", zipped("a.html", "<b>a</b>", "b.html", "<b>b</b><i>Quixby</i>", "c.html", "<b>c</b>")},
		"book":  {"format: {sheet: {}}", sharedStringsBook()},
		"fixed": {"format: {fixed: {}}\ntables: {t: {columns: {id: 1-1, name: 2-7}}}", "aAnn   \nbQuixby\ncCy    \n"},
	}
	s := start(t, namedTable, updates)
	s.remove(sourceFile)
	for name, file := range files {
		s.write("datasets/d/"+name+"_s.yaml", "fetch: {files: {path: in/"+name+"}}\nmode: snapshot\n"+file[0]+"\n")
		s.write("in/"+name, file[1])
	}
	_, err := s.tryRun()
	s.must(err)
	s.has("select count(*) from d.t", fmt.Sprint(3*len(files)))
	if places := s.placesOf("quixby"); !strings.Contains(places, "archive/packs") || !strings.Contains(places, "archive/documents") {
		t.Fatalf("the search finds only %s", places)
	}
	want := s.query("select * from d.t where id <> 'b'")
	s.must(s.tryForget(strings.Fields(s.rid("b"))...))
	s.has("select * from d.t", want)
	s.failing()
	s.hasNoTraceOf("quixby")
	s.verifies()
	trace, err := s.pipeline().Trace(s.Context(), strings.Fields(s.rid("c"))[0])
	s.must(err)
	if origin := trace.Origins[0]; !origin.Redacted || !strings.Contains(origin.Raw, "c") {
		t.Errorf("a neighbour comes from %+v", origin)
	}
}

func TestForgetRefusesWhatItCannotErase(t *testing.T) {
	s := start(t, "tables: {t: {key: [id], columns: {id: text, name: text}}, u: {key: [name], columns: {name: text}}}", updates+"tables: {t: {}, u: {}}")
	s.write("datasets/d/page.yaml", "fetch: {files: {path: log/*}}\nformat: {html: {}}\ntables: {t: {columns: {id: b, name: i}}, u: {each: u, columns: {name: .}}}")
	s.write("log/a.html", "<html><body><ul><li><b>p</b><i>Pat</i><U>Firm</U></li></ul></body></html>")
	s.csv("in/a.csv", "id,name a,Ann b,Quixby")
	s.run("+2; +4")
	other := s.query("select _rid from d.u where name = 'Quixby'")
	for rid, want := range map[string]string{
		s.rid("p"): "forget them too: " + s.query("select _rid from d.u where name = 'Firm'"), s.rid("b"): "forget them too: " + other, "00000000-0000-0000-0000-000000000001": "no record has",
	} {
		if err := s.tryForget(rid); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := os.Stat(s.path("archive/forgotten")); err == nil {
		t.Error("a refusal was recorded")
	}
	s.must(s.tryForget(s.rid("b"), other))
	s.hasNoTraceOf("quixby")
}

func TestForgetReachesWhatIsDerived(t *testing.T) {
	onBothEngines(t, namedTable, snapshot+"max_removed: 0\n", func(s *site) {
		s.write("models/loud.sql", "{{ config(materialized='table') }} select upper(name) as name from {{ source('d', 't') }}")
		s.write("entities/firms.yaml", "kind: organization\nnames: [d.t.name]\n")
		s.write("indexes/t.yaml", "from: d.t\nid: id\ntitle: name\nsearch: [name]\n")
		s.csv("in/a.csv", "id,name a,Ann b,Quixby-Mills c,Shared d,Shared")
		s.run("+4")
		follower := s.follow(watch.Subject{Index: "t", Text: "mills"})
		s.csv("in/a.csv", "id,name a,Ann b,Quixby-Zorn-Mills c,Shared d,Shared e,Other-Mills")
		s.run("+1 ~1")
		s.csv("in/a.csv", "id,name c,Shared d,Shared e,Other-Mills")
		s.run("held")
		ids := s.query("select * from entities.firms where name not like 'Q%'")
		s.must(s.tryForget(s.rid("b"), s.rid("c")))
		s.hasNoTraceOf("quixby")
		s.has("select * from entities.firms", ids)
		follower.hears("Added: Other-Mills")
		hold, err := s.pipeline().Hold(s.Context(), "d.s")
		s.must(err)
		s.equal("the hold's sample", fmt.Sprint(len(hold.Sources[0].Sample)), "1")

		s.csv("in/a.csv", "id,name a,Ann b,Quixby-Again d,Shared e,Other-Mills f,New")
		s.run("+1")
		s.hasNoTraceOf("quixby")
		s.has("select id from d.t", "a d e f")
		s.verifies()
	})
}

func TestForgetTakesIdenticalRowsTogether(t *testing.T) {
	s := start(t, "tables: {t: {columns: {id: text, name: text}}}", snapshot)
	s.csv("in/a.csv", "id,name b,Quixby a,Ann b,Quixby a,Ann")
	s.run("+4")
	rid := s.query("select _rid from d.t where _position = 4")
	plan, err := s.pipeline().PlanForget(s.Context(), []string{rid})
	s.must(err)
	s.equal("the identical rows", fmt.Sprint(plan.Records[0].Identical), "2")
	s.must(s.tryForget(rid))
	s.must(s.tryForget(rid))
	s.has("select id, _position from d.t", "a,3 a,5")
	s.hasNoTraceOf("quixby")
}

// TestForgettingInRandomHistories compares a site that forgets, and is killed at it, with one that does neither.
func TestForgettingInRandomHistories(t *testing.T) {
	t.Parallel()
	for number, sh := range shapes[1:4] {
		for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
			t.Run(fmt.Sprint(sh.name, " ", seed), func(t *testing.T) {
				t.Parallel()
				h := &story{T: t, shape: sh, files: map[string]*file{}, random: rand.New(rand.NewPCG(uint64(seed), uint64(number)))}
				h.playForgetting()
			})
		}
	}
}

func (h *story) playForgetting() {
	for range 2 {
		h.sites = append(h.sites, newSite(h.T, "duckdb", h.dataset(false), strings.Replace(h.source(false), "max_removed: 2", "max_removed: 100%", 1)))
	}
	plain, s := h.sites[0], h.sites[1]
	var rids, ids []string
	others := func(of *site) []string {
		// A damaged document's failure shows its bytes, which must differ.
		tables, _, _ := strings.Cut(of.dump(), "\n{")
		return slices.DeleteFunc(strings.Fields(tables), func(row string) bool {
			return of == plain && slices.ContainsFunc(rids, func(rid string) bool { return strings.Contains(row, rid) })
		})
	}
	for today := range 6 {
		h.publish()
		h.days = append(h.days, day{})
		for _, each := range h.sites {
			summary, err := each.tryRun()
			if each.must(err); summary.Sources[0].Held {
				_, err = each.tryApprove()
				each.must(err)
			}
			each.markRuns()
		}
		if live := strings.Fields(s.query("select id from d.t")); today%2 == 1 && today < 5 && len(live) > 0 {
			id := live[h.random.IntN(len(live))]
			rids, ids = append(rids, s.rid(id)), append(ids, id)
			s.fault.set(killAfter(h.random.IntN(90)))
			if err := s.tryForget(rids[len(rids)-1]); err != nil && !errors.Is(err, errKilled) {
				h.Fatal(err)
			}
			s.fault.set(nil)
			s.must(s.tryForget(rids[len(rids)-1]))
		}
		s.equal("the other rows", strings.Join(others(s), "\n"), strings.Join(others(plain), "\n"))
	}
	for _, id := range ids {
		s.hasNoTraceOf("\n" + id + ",")
	}
	want := s.dump()
	s.loseState()
	_, err := s.tryRebuild()
	s.must(err)
	s.equal("rebuilt", s.dump(), want)
	s.verifies()
}

func TestForgetMindsOtherReadersOfADocument(t *testing.T) {
	s := start(t, namedTable, updates)
	s.write("datasets/d/twin.yaml", updates)
	s.write("in/a.csv", "id,name,more\na,Ann,"+strings.Repeat("x", 1<<20)+"\nb,Quixby,\n")
	s.run("+2; +2")
	rids := strings.Fields(s.rid("b"))
	if err := s.tryForget(rids[0]); err == nil || !strings.Contains(err.Error(), "forget them too: "+rids[1]) {
		t.Fatalf("got %v", err)
	}
	s.must(s.tryForget(rids...))
	s.hasNoTraceOf("quixby")
	s.verifies()
}

func TestForgetKeepsRequestsFramed(t *testing.T) {
	s := start(t, namedTable, "fetch: {files: {path: in/*}}\nformat: {json: {}}\n")
	send := func(name, body string) {
		s.write("in/"+name+".requests", fmt.Sprintf("2027-01-02T03:04:05.000000Z %d\n%s\n", len(body), body))
	}
	send("1", `[{"id":"a"},{"id":"b","name":"Quixby"},{"id":"c"}]`)
	s.run("+3")
	s.must(s.tryForget(s.rid("b")))
	send("2", `{"id":"b","name":"Quixby again"}`+"\n"+`{"id":"d"}`)
	if result := s.run("+1").Sources[0]; len(result.NewFields) > 0 {
		t.Errorf("new fields: %v", result.NewFields)
	}
	s.has("select id, _position from d.t", "a,1 c,3 d,2")
	s.hasNoTraceOf("quixby")
}

func TestForgetSurvivesAKillAtEachStep(t *testing.T) {
	s := start(t, namedTable, updates)
	s.csv("in/a.csv", "id,name a,Ann b,Quixby c,Zorn")
	s.csv("in/b.csv", "id,name d,Di")
	s.run("+4")
	for _, id := range []string{"b", "c"} {
		rid := s.rid(id)
		// Each try is killed after one more write to the archive than the last.
		for writes := 0; ; writes++ {
			left := writes
			s.fault.set(func(operation string) error {
				if strings.HasPrefix(operation, "after archive") {
					left--
				}
				if left < 0 {
					return errKilled
				}
				return nil
			})
			err := s.tryForget(rid)
			if s.fault.set(nil); err == nil {
				break
			} else if !errors.Is(err, errKilled) {
				t.Fatal(err)
			}
			_, err = s.tryRebuild()
			s.must(err)
			s.has("select id from d.t where id in ('a', 'd', '"+id+"')", "a d")
		}
	}
	s.hasNoTraceOf("quixby")
	s.hasNoTraceOf("zorn")
	s.verifies()
}

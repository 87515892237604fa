package pipeline

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAnEditOfOtherTablesReadsASourceNoMore(t *testing.T) {
	tables := func(u string) string {
		return strings.Replace(plainTable, "{t:", "{u: {key: [id], columns: {"+u+"}}, t:", 1)
	}
	onBothEngines(t, plainTable, updates, func(s *site) {
		s.csv("in/a.csv", "id,n 1,1 2,oops")
		s.run("+1 !1")
		// Reading the first document again would now fail.
		s.remove("archive/packs")
		s.remove("in/a.csv")
		s.csv("in/b.csv", "id,n 3,3")
		s.csv("other/a.csv", "id,x 1,1")
		s.write(datasetFile, tables("id: text"))
		s.write("datasets/d/z.yaml", "fetch: {files: {path: other/*}}\nformat: {csv: {}}\ntables: {u: {}}")
		s.run("+1; +1")
		s.write(datasetFile, tables("id: text, x: integer"))
		s.run("; ~1")
		s.has("select id, x from d.u", "1,1")
		s.rows("1,1 3,3")
		s.failing("in/a.csv, line 3")
		s.csv("in/b.csv", "id,n 3,4")
		s.run("~1; ")
		status, err := s.pipeline().Status(s.Context(), []string{"d.s"})
		s.must(err)
		s.equal("the records", fmt.Sprint(status[0].Records), "2")
	})
}

func TestANewTableSurvivesAKillAtEachStep(t *testing.T) {
	s := start(t, plainTable, updates)
	s.csv("in/a.csv", "id,n 1,1")
	s.run("+1")
	for step, err := 0, errKilled; err != nil; step++ {
		s.write(datasetFile, strings.Replace(plainTable, "{t:", fmt.Sprintf("{u%d: {columns: {x: text}}, t:", step), 1))
		s.fault.set(killAfter(step))
		if _, err = s.tryRun(); err != nil && !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		s.fault.set(nil)
		_, again := s.tryRun()
		s.must(again)
		s.has(fmt.Sprintf("select count(*) from d.u%d", step), "0")
		s.rows("1,1")
	}
}

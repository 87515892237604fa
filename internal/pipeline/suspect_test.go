package pipeline

import (
	"fmt"
	"strings"
	"testing"
)

// repeated fills in layout with each number from 1 to count, and the one after it.
func repeated(count int, layout string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		text.WriteString(strings.NewReplacer("N", fmt.Sprint(i), "M", fmt.Sprint(i%count+1)).Replace(layout))
	}
	return text.String()
}

func TestRenamedRareFieldIsHeldUntilTheMappingFollows(t *testing.T) {
	for _, c := range []struct{ format, each, start, plain, rare, end string }{
		{"xml", "each: r, ", "<all>", "<r><id>aN</id></r>", "<r><id>bN</id><cost>N</cost></r>", "</all>"},
		{"json", "", "", `{"id":"aN"}` + "\n", `{"id":"bN","cost":N}` + "\n", ""},
	} {
		source := func(from string) string {
			return fmt.Sprintf("mode: snapshot\nfetch: {files: {path: in/*}}\nformat: {%s: {}}\ntables: {t: {%scolumns: {n: {from: %s}}}}", c.format, c.each, from)
		}
		t.Run(c.format, func(t *testing.T) {
			s := start(t, plainTable, source("cost"))
			document := c.start + repeated(200, c.plain) + repeated(11, c.rare) + c.end
			s.write("in/a", document)
			s.run("+211")
			s.write("in/a", strings.ReplaceAll(document, "cost", "price"))
			s.held("held", "lost cost, which the mapping reads, and gained price")
			s.write(sourceFile, source("[cost, price]"))
			s.run("")
			s.has("select sum(n) from d.t", "66")
		})
	}
}

func TestEditThatLosesHistoryIsHeld(t *testing.T) {
	onBothEngines(t, plainTable, snapshot, func(s *site) {
		s.csv("in/a.csv", "id,n a,1")
		s.run("+1")
		s.csv("in/a.csv", "id,n a,2")
		s.run("~1")
		s.csv("in/a.csv", "id,count a,2")
		s.run("!1 incomplete")
		s.write(sourceFile, snapshot+"tables: {t: {columns: {n: count}}}")
		s.held("held", "history would lose 1 of its 1")
		s.write(sourceFile, snapshot+"tables: {t: {columns: {n: {from: [count, n]}}}}")
		s.run("")
		s.has("select n from d.t_history", "1")
	})
}

func TestRespeltHeaderBesideANewOneIsNotHeld(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.csv("in/a.csv", "id,n"+numbered(1, 11, "1"))
	s.run("+11")
	s.csv("in/a.csv", "id,N,note"+numbered(1, 11, "2,x"))
	s.run("~11")
}

func TestAFieldThatGoesAsAnotherComesHoldsNothingUnlessValuesAreLost(t *testing.T) {
	s := start(t, "tables: {t: {key: [id], columns: {id: text, n: integer, note: text}}}", "fetch: {files: {path: in/*}}\nformat: {json: {}}\n")
	s.write("in/a", `{"id":"x","n":1,"note":"rare"}`+repeated(11, `{"id":"N","n":1}`))
	s.run("+12")
	s.write("in/a", repeated(11, `{"id":"N","n":2,"other":1}`))
	s.run("~11")
}

func TestAMissingLineEndHoldsOnlyWhatLooksCut(t *testing.T) {
	const table = `tables: {t: {key: [id], columns: {id: text, n: "decimal(8,2)"}}}`
	onBothEngines(t, table, snapshot, func(s *site) {
		s.csv("in/a.csv", "id,n 1,100 2,200 3,300 4,400 55,500 6,600")
		s.run("+6")
		for _, cut := range []string{"id,n\n1,100\n2,200\n3,3", "id,n\n1,100\n2,", "n,id\n100,1\n500,5"} {
			s.write("in/a.csv", cut)
			s.held("held", "cut short")
		}
		s.write("in/a.csv", "id,n\n1,100\n2,200\n3,-")
		s.held("!1 held", "cut short")
		s.write("in/a.csv", "id,n\n1,100\n2,200\n3,300\n4,400\n55,500")
		s.run("-1")
		s.write("in/a.csv", "id,n\n1,100\n2,200\n3,300\n4,450")
		s.run("~1 -1")
		s.write("in/a.csv", "id,n\n1,10\n2,200\n3,300\n7,700")
		s.run("+1 ~1 -1")
		s.write("in/a.csv", "id,n\n1,10\n2,200\n3,300\n7,7")
		s.run("~1")
	})
}

func TestAWorkerSeesACutToo(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.addReaders(false)
	for i, layout := range []string{"id,n\nN1,100\nN2,200\nN3,300\n", "id,n\nN1,100\nN2,200\nN3,300"} {
		for _, name := range strings.Split("abcdefgh", "") {
			s.write("in/"+name+".csv", strings.ReplaceAll(layout, "N", name))
		}
		if i == 0 {
			s.run("+24")
		}
	}
	s.write("in/b.csv", "id,n\nb1,100\nb2,2")
	s.held("held", "cut short")
}

func TestKeysThatPassToOtherRecordsAreHeld(t *testing.T) {
	onBothEngines(t, "tables: {t: {key: [id], columns: {id: text, name: text, n: integer}}}", snapshot, func(s *site) {
		s.csv("in/a.csv", "id,name,n"+repeated(20, " N,xN,N"))
		s.run("+20")
		s.csv("in/a.csv", "id,name,n"+repeated(20, " N,xM,M"))
		s.held("held", "another key had")
		s.csv("in/a.csv", "id,name,n"+repeated(20, " N,xN,M"))
		s.run("~20")
		s.csv("in/a.csv", "id,name,n"+repeated(20, " N,yN,N"))
		s.run("~20")
	})
}

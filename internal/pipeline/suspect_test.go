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

func TestRemovalByACutInTheLastFieldIsHeld(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.csv("in/a.csv", "id,n 1,100 2,200 3,300 4,400")
	s.run("+4")
	s.write("in/a.csv", "id,n\n1,100\n2,200\n3,3")
	s.held("held", "cut short")
	s.write("in/a.csv", "id,n\n1,100\n2,200\n3,300\n4,400")
	s.run("")
	s.write("in/a.csv", "id,n\n1,100\n2,200\n3,300")
	s.run("-1")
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

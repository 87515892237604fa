package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/load"
)

func TestAFailureAcceptedDuringAHoldStaysAccepted(t *testing.T) {
	onBothEngines(t, plainTable, snapshot, func(s *site) {
		counts := func(want string) {
			s.Helper()
			open, err := s.pipeline().SearchFailures(s.Context(), FailureQuery{}, 0, 0)
			s.must(err)
			accepted, err := s.pipeline().SearchFailures(s.Context(), FailureQuery{Filter: load.Filter{Accepted: true}}, 0, 0)
			s.must(err)
			s.equal("open and accepted", fmt.Sprint(open.Total, accepted.Total), want)
		}
		s.csv("in/a.csv", "id,n a,one b,two"+numbered(1, 40, "1"))
		s.run("+40 !2")
		s.csv("in/a.csv", "id,n a,one b,two 1,1")
		s.run("!2 held")
		_, err := s.pipeline().Accept(s.Context(), nil, func(f load.Failure) bool { return f.Value == "one" })
		s.must(err)
		counts("1 1")
		s.expect(s.tryApprove, "-39 !1")
		counts("1 1")
		s.has("select value from _millrace.failures where accepted", "one")
		s.expect(s.tryRebuild, "+1 !1")
		counts("1 1")
	})
}

func TestALargeRunAmongSmallOnesReplaysAlike(t *testing.T) {
	s := start(t, "tables: {t: {key: [id], columns: {id: text, n: text}}}", updates)
	for _, day := range []struct{ rows, summary string }{
		{"a,1 b,1", "+2"}, {"a,2", "~1"}, {"a,3" + numbered(1, 20, strings.Repeat("x", 900<<10)), "+20 ~1"}, {"a,4 b,2 1,1", "~3"}, {"b,3", "~1"},
	} {
		s.csv("in/a.csv", "id,n "+day.rows)
		s.run(day.summary)
	}
	v, err := s.pipeline().Verify(s.Context())
	s.must(err)
	s.equal("the verification", fmt.Sprint(v.Rows, v.Problems), "28 []")
}

func TestManySourcesAreIndexedThroughAChangeOfColumns(t *testing.T) {
	s := newSite(t, "postgres", plainTable, updates)
	s.csv("in/a.csv", "id,n,note 1,1,x")
	for i := range manySources {
		s.write(fmt.Sprintf("datasets/d/s%d.yaml", i), updates)
	}
	for _, tables := range []string{plainTable, "tables: {t: {key: [id], columns: {id: text, n: integer, note: text}}}"} {
		s.write("datasets/d/dataset.yaml", tables)
		_, err := s.tryRun()
		s.must(err)
		s.has("select count(*) from pg_indexes where schemaname = 'd' and indexdef like '%(_source)'", "2")
	}
	s.has("select count(note) from d.t", "9")
	s.csv("in/b.csv", "id,n,note 2,two,x")
	_, err := s.pipeline().Run(s.Context(), Request{Sources: []string{"d.s3"}})
	s.must(err)
	page, err := s.pipeline().SearchFailures(s.Context(), FailureQuery{}, 0, 5)
	s.must(err)
	s.equal("the failing sources", fmt.Sprint(page.Sources, len(page.Failures)), "[d.s3] 1")
}

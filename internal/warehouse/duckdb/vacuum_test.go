package duckdb

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestRowGroupsAreMerged(t *testing.T) {
	for name, c := range map[string]struct {
		query    string
		sessions int
	}{
		"wide":               {"select " + strings.Repeat("md5(n::text), ", 100) + "n from range(100) t(n)", 1},
		"too long for limit": {"select repeat(md5(n::text), 32000) from range(15) t(n)", 2},
	} {
		t.Run(name, func(t *testing.T) {
			const groups = "select count(distinct row_group_id) from pragma_storage_info('t')"
			w := openIn(t, t.TempDir())
			session := func(statement string) {
				execute(t, w, statement)
				must(t, w.Close())
			}
			session("create table t as " + c.query)
			session("insert into t " + c.query)
			session("insert into t " + c.query)
			want(t, w, groups, "3")
			must(t, os.WriteFile(w.(*database).host.spillDir+".sessions", []byte(strconv.Itoa(vacuumEvery-1)), 0o600))
			for range c.sessions {
				session("insert into t select * from t limit 1")
			}
			want(t, w, groups, "1")
			want(t, w, "select count(*) - 3 * (select count(*) from ("+c.query+")) from t", strconv.Itoa(c.sessions))
		})
	}
}

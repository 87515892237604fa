package sql

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
)

func rounds(values ...string) (all []fetch.Round) {
	for _, value := range values {
		all = append(all, fetch.Round{Texts: map[string]string{"x": value}})
	}
	return all
}

// tables presents each document of the conformance suite as a table of one row.
type tables struct {
	Options
	names []string
}

func (p *tables) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	env.For = rounds(p.names...)
	return p.Options.Fetch(ctx, env, unwrapping{session})
}

type unwrapping struct{ fetch.Session }

func (u unwrapping) Save(ctx context.Context, found fetch.Found, body io.Reader) error {
	var row struct{ Body string }
	if err := json.NewDecoder(body).Decode(&row); err != nil {
		return err
	}
	return u.Session.Save(ctx, found, hex.NewDecoder(strings.NewReader(row.Body)))
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"mysql", "postgres", "sqlite"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			fetchtest.Conformance(t, func(t *testing.T) fetchtest.Publisher {
				d := newDatabase(t, engine)
				p := &tables{Options: Options{URL: d.url, Table: "{x}", Cursor: "edited"}}
				drop := func(name string) { d.exec(fmt.Sprintf("drop table if exists %q", name)) }
				return fetchtest.Publisher{
					Fetcher: p, Dir: t.TempDir(), Spoil: drop,
					Put: func(name, body string) {
						drop(name)
						d.exec(fmt.Sprintf("create table %q (body text, edited int)", name), fmt.Sprintf("insert into %q values ('%x', null)", name, body))
						if !slices.Contains(p.names, name) {
							p.names = append(p.names, name)
						}
					},
					Remove: func(name string) { p.names = slices.DeleteFunc(p.names, func(n string) bool { return n == name }) },
					Vanish: func() { p.URL += "_gone" },
				}
			})
		})
	}
}

func TestNoRowIsLost(t *testing.T) {
	onEach(t, func(_ *testing.T, d database) {
		d.exec("create table \"a.b `c\"\" d\" (v text)", "insert into \"a.b `c\"\" d\" values (null), (''), ('v'), ('a\r\n\"\\')")
		d.source(Options{Table: "\"a.b `c\"\" d\""}).wantBody(`{"v":null}
{"v":""}
{"v":"v"}
{"v":"a\u000d\u000a\"\\"}
`)
		d.exec("create view w as select 1 as v")
		d.source(Options{Table: "w"}).wantBody("{\"v\":1}\n")
		d.source(Options{Query: "with c as (select 1 as v union all select 2) select v from c order by v desc"}).wantBody("{\"v\":2}\n{\"v\":1}\n")
	})
}

func TestValuesStayText(t *testing.T) {
	onEach(t, func(_ *testing.T, d database) {
		s := d.source(Options{Query: "select -- it's {x}\n {x} as a, /* ' */ '<{x}>' as b"})
		s.last.Env.For = rounds(`O'Neil \' -- ?`, "007", "2020")
		s.wantBody(`{"a":"007","b":"<007>"}
{"a":2020,"b":"<2020>"}
{"a":"O'Neil \\' -- ?","b":"<O'Neil \\' -- ?>"}
`)
	})
}

func TestNothingIsWritten(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.exec("create table t (id int)", "insert into t values (1)")
		d.source(Options{Query: "delete from t returning id"}).wantFailure("syntax")
		if d.engine != "sqlite" {
			d.exec("create sequence s")
			query := map[string]string{"mysql": "select nextval(s)", "postgres": "select nextval('s')"}[d.engine]
			d.source(Options{Query: query}).wantFailure("only transaction")
		}
		d.source(Options{Table: "t"}).wantBody("{\"id\":1}\n")
	})
}

func TestRoundsShareASnapshot(t *testing.T) {
	onEach(t, func(_ *testing.T, d database) {
		d.exec("create table t (id int)", "insert into t values (1)")
		s := d.source(Options{Table: "t"})
		s.last.Env.For = rounds("a", "b")
		s.last.BeforeSave = func(fetch.Found) error {
			_, err := d.Exec("insert into t values (2)")
			return err
		}
		if got := s.last.Run(s.Options, "").Bodies(); !slices.Equal(got, []string{"{\"id\":1}\n", "{\"id\":1}\n"}) {
			d.t.Errorf("got %q", got)
		}
	})
}

const manyRows = `with recursive n(i) as (select 1 union all select i + 1 from n where i < 200)
select a.i * 1000 + b.i as id from n a, n b`

func TestPreviewLimitsRows(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		s := d.source(Options{Query: manyRows})
		s.last.Env.Preview = true
		if got := strings.Count(s.body(), "\n"); got != previewRows {
			t.Errorf("got %d rows", got)
		}
	})
}

// cutting relays connections to the test's database, and ends so many of them partway through the rows.
func cutting(t *testing.T, address string, cuts int32) string {
	server, _ := url.Parse(address)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	var count atomic.Int32
	relay := func(client net.Conn) {
		defer client.Close()
		far, err := net.Dial("tcp", server.Host)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(far, client)
			far.Close()
		}()
		first, _ := io.CopyN(client, far, 300_000)
		if first == 300_000 && count.Add(1) > cuts {
			_, _ = io.Copy(client, far)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	relayed := *server
	relayed.Host = listener.Addr().String()
	return relayed.String()
}

func TestALostConnectionIsNeverAShortDocument(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		if d.engine == "sqlite" {
			d.source(Options{Query: "select json(case when id > 190000 then '{' else '1' end) from (" + manyRows + ")"}).wantFailure("malformed")
			return
		}
		s := d.source(Options{Query: manyRows})
		s.URL = cutting(t, d.url, attempts-1)
		if got := strings.Count(s.body(), "\n"); got != 40_000 {
			t.Errorf("got %d rows", got)
		}
		s.URL = cutting(t, d.url, attempts)
		s.wantFailure("broke off")
	})
}

func TestAMissingFileIsNotMade(t *testing.T) {
	dir := t.TempDir()
	failure := fetchtest.NewSession(t).Run(&Options{URL: "sqlite:shop.db", Query: "select 1"}, dir).OnlyFailure()
	if files, _ := os.ReadDir(dir); len(files) > 0 || !strings.Contains(failure.Error, "no such file") {
		t.Errorf("got %+v and %v", failure, files)
	}
}

func TestLocationsHoldNoPassword(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://u:secret@db:3306/shop?tls=true": "mysql://db:3306/shop",
		"postgres://u@db/shop?password=secret":   "postgres://db/shop",
		"postgres://u:12/secret@db/shop":         "postgres://",
		"postgres://u:12?secret@db/shop":         "postgres://",
		"mysql://u:12#secret@db/shop":            "mysql://",
		"mysql://u:secret%@db/shop":              "mysql://",
	} {
		if _, got := dialectOf(address).address(address, fetch.Round{}); got != want {
			t.Errorf("%s is named %s, want %s", address, got, want)
		}
	}
}

func TestSinceStartsEachNewLocation(t *testing.T) {
	s := newDatabase(t, "sqlite").source(Options{Query: "select {since:%Y} as id"})
	s.last.Env.Since = time.Date(2021, 2, 3, 0, 0, 0, 0, time.UTC)
	s.wantBody(`{"id":1970}` + "\n")
	s.wantBody(`{"id":2021}` + "\n")
}

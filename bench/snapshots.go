package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const snapshotSource = `mode: snapshot
fetch:
  files: {path: in/%s.csv}
format:
  csv: {}
tables:
  companies: {}
`

// snapshotsSQL does a day's work by hand: it reads all the files in one scan, and moves what has changed into history.
const snapshotsSQL = `begin;
create schema if not exists companies;
create temp table fresh as select id, name, capital, founded, parse_filename(filename, true) as _source
  from read_csv(%s, header = true, auto_detect = false, filename = true,
    columns = {id: 'bigint', name: 'text', capital: 'decimal(12,2)', founded: 'date'});
create table if not exists companies.companies as from fresh limit 0;
create table if not exists companies.companies_history as select *, now() as ended from fresh limit 0;
create temp table ended as from companies.companies except from fresh;
create temp table begun as from fresh except from companies.companies;
insert into companies.companies_history select *, now() from ended;
delete from companies.companies c using ended e where c._source = e._source and c.id = e.id;
insert into companies.companies from begun;
commit`

// snapshots is some sources' daily files. Each day, 1% of the first source's rows change.
type snapshots struct{ sources, rows, days int }

func manySources() benchmark {
	shape := func(t *trial) snapshots { return snapshots{sources: t.scaled(200), rows: 500, days: 4} }
	return benchmark{
		name:     "many-sources",
		about:    "a day on which one of 200 sources has changed, against SQL on DuckDB",
		baseline: loadingSnapshots(shape, (*trial).runSnapshotsSQL),
		millrace: loadingSnapshots(shape, (*trial).runMillrace),
	}
}

func yearOfSnapshots() benchmark {
	shape := func(t *trial) snapshots { return snapshots{sources: 1, rows: 20_000, days: max(2, t.scaled(365))} }
	return benchmark{
		name:          "year-of-snapshots",
		about:         "the mean of 365 daily snapshots of 20,000 rows, against SQL on DuckDB (runs only when named or with -all)",
		baseline:      loadingSnapshots(shape, (*trial).runSnapshotsSQL),
		millrace:      loadingSnapshots(shape, (*trial).runMillrace),
		onlyWhenNamed: true,
	}
}

func (t *trial) runSnapshotsSQL(ctx context.Context, db database) (cost, error) {
	_, c, err := db.execute(ctx, fmt.Sprintf(snapshotsSQL, quote(filepath.Join(t.dir, "in", "*.csv"))))
	return c, err
}

// loadingSnapshots gives the mean cost of the days after the first.
func loadingSnapshots(shape func(*trial) snapshots, load func(*trial, context.Context, database) (cost, error)) side {
	return func(ctx context.Context, t *trial) (r result, err error) {
		s := shape(t)
		if err := s.writeProject(t); err != nil {
			return r, err
		}
		db, err := newDuckDB(ctx, t)
		if err != nil {
			return r, err
		}
		for day := range s.days {
			if err := s.publish(t, 0, day); err != nil {
				return r, err
			}
			c, err := load(t, ctx, db)
			if err != nil {
				return r, err
			}
			if day > 0 {
				r.seconds, r.memory = r.seconds+c.seconds/float64(s.days-1), max(r.memory, c.memory)
			}
		}
		const columns = "id, name, capital, founded, _source"
		r.digest, _, err = db.execute(ctx, fmt.Sprintf("select (%s) || ', history of ' || (%s)",
			db.digest("companies.companies", columns), db.digest("companies.companies_history", columns)))
		return r, err
	}
}

func (s snapshots) writeProject(t *trial) error {
	if err := t.writeProject("snapshots"); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(t.dir, "in"), 0o750); err != nil {
		return err
	}
	for source := range s.sources {
		name := fmt.Sprintf("registry%d", source)
		if err := os.WriteFile(filepath.Join(t.dir, "datasets", "companies", name+".yaml"), fmt.Appendf(nil, snapshotSource, name), 0o600); err != nil {
			return err
		}
		if err := s.publish(t, source, 0); err != nil {
			return err
		}
	}
	return nil
}

func (s snapshots) publish(t *trial, source, day int) error {
	text := []byte("id,name,capital,founded\n")
	for id := range s.rows {
		changes := (day + id%100) / 100
		text = fmt.Appendf(text, "%d,Company %d of registry %d,%d.50,%d-01-02\n", id, id, source, id%1000+changes, 1950+id%70)
	}
	return os.WriteFile(filepath.Join(t.dir, "in", fmt.Sprintf("registry%d.csv", source)), text, 0o600)
}

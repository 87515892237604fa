package main

import (
	"context"
	"fmt"
)

const (
	registryRows   = 2_000_000
	registryMemory = 600 * megabyte
)

// The baselines' scripts. Each takes the path of a file.
const (
	createCompanies = `create schema registry;
create table registry.companies (id text, name text, status text, formed date, street text, city text, state text,
  zip text, agent text, capital decimal(18,2), employees integer, purpose text);
`
	duckDBCopy   = createCompanies + `copy registry.companies from %s (format csv, header)`
	postgresCopy = createCompanies + `\copy registry.companies from %s (format csv, header)
alter table registry.companies add primary key (id);`
	postgresSync = `begin;
set local work_mem = '512MB';
create temp table incoming (like registry.companies);
\copy incoming from %s (format csv, header)
analyze incoming;
create temp table differing as
  select live.id as stale_id, incoming.* from registry.companies live full join incoming on incoming.id = live.id
  where live is distinct from incoming;
delete from registry.companies where id in (select stale_id from differing);
insert into registry.companies select ` + registryColumns + ` from differing where id is not null;
commit;`
)

func firstLoadIntoPostgres() benchmark {
	return benchmark{
		name:      "load-postgres",
		about:     `2M CSV rows into PostgreSQL, against \copy and a primary key`,
		needs:     []need{needPostgres},
		baseline:  loadingRegistry(newPostgres, registryRows, bySQL(1, postgresCopy)),
		millrace:  loadingRegistry(newPostgres, registryRows, byMillrace(1)),
		maxRatio:  1.2,
		maxMemory: registryMemory,
	}
}

func nextDayIntoPostgres() benchmark {
	return benchmark{
		name:      "next-day-postgres",
		about:     "the next day's file, 1% changed, against hand-written SQL",
		needs:     []need{needPostgres},
		baseline:  loadingRegistry(newPostgres, registryRows, bySQL(1, postgresCopy), bySQL(2, postgresSync)),
		millrace:  loadingRegistry(newPostgres, registryRows, byMillrace(1), byMillrace(2)),
		maxRatio:  0.33,
		maxMemory: registryMemory,
	}
}

func firstLoadIntoDuckDB() benchmark {
	return benchmark{
		name:      "load-duckdb",
		about:     "2M CSV rows into DuckDB, against its own COPY",
		baseline:  loadingRegistry(newDuckDB, registryRows, bySQL(1, duckDBCopy)),
		millrace:  loadingRegistry(newDuckDB, registryRows, byMillrace(1)),
		maxRatio:  1.5,
		maxMemory: registryMemory,
	}
}

func nextDayIntoDuckDB() benchmark {
	return benchmark{
		name:      "next-day-duckdb",
		about:     "the next day's file, 1% changed, against a full COPY",
		baseline:  loadingRegistry(newDuckDB, registryRows, bySQL(2, duckDBCopy)),
		millrace:  loadingRegistry(newDuckDB, registryRows, byMillrace(1), byMillrace(2)),
		maxRatio:  0.7,
		maxMemory: registryMemory,
	}
}

func nothingNew() benchmark {
	runAgain := func(ctx context.Context, t *trial, db database, _ int) (cost, error) { return t.runMillrace(ctx, db) }
	return benchmark{
		name:     "nothing-new",
		about:    "a run with nothing new, against the first run",
		baseline: loadingRegistry(newDuckDB, registryRows, byMillrace(1)),
		millrace: loadingRegistry(newDuckDB, registryRows, byMillrace(1), runAgain),
		maxRatio: 0.02,
	}
}

func largeLoad() benchmark {
	return benchmark{
		name:          "memory",
		about:         "peak memory for 20M CSV rows into DuckDB (3 GB of input; runs only when named or with -all)",
		baseline:      loadingRegistry(newDuckDB, 10*registryRows, bySQL(1, duckDBCopy)),
		millrace:      loadingRegistry(newDuckDB, 10*registryRows, byMillrace(1)),
		maxMemory:     1000 * megabyte,
		onlyWhenNamed: true,
	}
}

// registryStep brings a database up to date with a registry of so many rows.
type registryStep func(ctx context.Context, t *trial, db database, rows int) (cost, error)

// loadingRegistry takes the steps in order. The last is the one measured.
func loadingRegistry(newDatabase engine, rows int, steps ...registryStep) side {
	return func(ctx context.Context, t *trial) (r result, err error) {
		if err := t.writeProject("registry"); err != nil {
			return r, err
		}
		db, err := newDatabase(ctx, t)
		if err != nil {
			return r, err
		}
		for _, step := range steps {
			if r.cost, err = step(ctx, t, db, rows); err != nil {
				return r, err
			}
		}
		// The cast evens out the baseline's 32-bit column and millrace's 64-bit one.
		values := "id, name, status, formed, street, city, state, zip, agent, capital, employees::bigint, purpose"
		r.digest, _, err = db.execute(ctx, db.digest("registry.companies", values))
		return r, err
	}
}

func bySQL(day int, script string) registryStep {
	return func(ctx context.Context, t *trial, db database, rows int) (cost, error) {
		path, err := t.registryFile(rows, day)
		if err != nil {
			return cost{}, err
		}
		if err := db.settle(ctx); err != nil {
			return cost{}, err
		}
		_, c, err := db.execute(ctx, fmt.Sprintf(script, quote(path)))
		return c, err
	}
}

func byMillrace(day int) registryStep {
	return func(ctx context.Context, t *trial, db database, rows int) (cost, error) {
		path, err := t.registryFile(rows, day)
		if err != nil {
			return cost{}, err
		}
		if err := t.deliver(path, "companies.csv"); err != nil {
			return cost{}, err
		}
		return t.runMillrace(ctx, db)
	}
}

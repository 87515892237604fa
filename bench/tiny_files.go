package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const (
	tinyFileCount = 50_000
	tinyFileRows  = 3
)

func tinyFiles() benchmark {
	const script = `create schema stream;
create table stream.readings as from read_csv(%s, header = true, auto_detect = false, columns = {id: 'bigint', n: 'bigint'})`
	return benchmark{
		name:  "tiny-files",
		about: "50,000 CSV files of 3 rows into DuckDB, against its read_csv over the glob",
		baseline: loadingTinyFiles(func(ctx context.Context, t *trial, db database) (cost, error) {
			_, c, err := db.execute(ctx, fmt.Sprintf(script, quote(filepath.Join(t.dir, "in", "*.csv"))))
			return c, err
		}),
		millrace: loadingTinyFiles(func(ctx context.Context, t *trial, db database) (cost, error) { return t.runMillrace(ctx, db) }),
	}
}

func loadingTinyFiles(load func(context.Context, *trial, database) (cost, error)) side {
	return func(ctx context.Context, t *trial) (result, error) {
		if err := t.writeProject("stream"); err != nil {
			return result{}, err
		}
		if err := writeTinyFiles(filepath.Join(t.dir, "in"), t.scaled(tinyFileCount)); err != nil {
			return result{}, err
		}
		return inDuckDB(ctx, t, duckDB("").digest("stream.readings", "id, n"), func(db database) (cost, error) { return load(ctx, t, db) })
	}
}

func writeTinyFiles(dir string, count int) error {
	err := os.Mkdir(dir, 0o750)
	for file := 0; file < count && err == nil; file++ {
		text := []byte("id,n\n")
		for id := file * tinyFileRows; id < (file+1)*tinyFileRows; id++ {
			text = fmt.Appendf(text, "%d,%d\n", id, id%97)
		}
		err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%06d.csv", file)), text, 0o600)
	}
	return err
}

package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/export"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/engines"
)

type sqlCommand struct {
	Query  string `arg:"" help:"A SQL statement."`
	Format string `enum:"table,csv,json" default:"table" help:"How to print the rows: table, csv or json."`
	Write  bool   `help:"Allow the statement to change the warehouse."`
}

func (c sqlCommand) Run(a *app) (err error) {
	if strings.TrimSpace(c.Query) == "" {
		return config.Errorf("the query is empty")
	}
	store, err := a.warehouse()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if !c.Write {
		return c.print(a.ctx, store, a.stdout)
	}
	tx, err := store.Begin(a.ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := c.print(a.ctx, tx, a.stdout); err != nil {
		return err
	}
	return tx.Commit(a.ctx)
}

func (c sqlCommand) print(ctx context.Context, querier warehouse.Querier, out io.Writer) error {
	rows, err := querier.Query(ctx, c.Query)
	if err != nil {
		return err
	}
	writers := map[string]export.Writer{"table": writeTable, "csv": export.VerbatimCSV, "json": export.JSONArray}
	_, err = export.Write(ctx, out, rows, writers[c.Format])
	return err
}

// warehouse opens the project's warehouse alone, for a command that needs no pipeline.
func (a *app) warehouse() (warehouse.Warehouse, error) {
	loaded, err := a.project()
	if err != nil {
		return nil, err
	}
	return engines.Open(loaded.Warehouse, loaded.StateDir())
}

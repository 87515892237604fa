package load

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

// BooksSchema holds Millrace's own tables. Like the rest of the warehouse, they are derived from the archive.
const BooksSchema = "_millrace"

var (
	datasetsTable = warehouse.Table{Schema: BooksSchema, Name: "datasets", Columns: []schema.Column{
		column("dataset", schema.Text), column("run", schema.Integer), column("run_id", schema.Text), column("tables", schema.Text),
	}, PrimaryKey: []string{"dataset"}}
	runsTable = warehouse.Table{Schema: BooksSchema, Name: "runs", Columns: []schema.Column{
		column("dataset", schema.Text), column("run", schema.Integer), column("ran_at", schema.TimestampTZ),
	}, PrimaryKey: []string{"dataset", "run"}}
	books = []warehouse.Table{datasetsTable, runsTable, FailuresTable, stamp.Table}
)

// Position is how far a warehouse has followed a dataset's runs.
type Position struct {
	Run   int
	RunID string
	// Dataset is the tables as they stand.
	Dataset schema.Dataset
	// Intact is false if one of the tables has been dropped.
	Intact bool
	// Booked means that Millrace's own tables are all there.
	Booked bool
	// Vacant means that the dataset's schema has no tables at all.
	Vacant bool
}

// ReadPosition returns the zero Position, but for its dataset's name, if the warehouse has none of the dataset.
func ReadPosition(ctx context.Context, q warehouse.Querier, dataset string) (Position, error) {
	all, err := ReadPositions(ctx, q, dataset)
	return all[dataset], err
}

// ReadPositions reads those of many datasets for the price of one.
func ReadPositions(ctx context.Context, q warehouse.Querier, datasets ...string) (map[string]Position, error) {
	found, err := warehouse.Tables(ctx, q, append([]string{BooksSchema}, datasets...)...)
	booked := !slices.ContainsFunc(books, func(t warehouse.Table) bool { return !found.Has(t) })
	occupied := map[string]bool{}
	for _, table := range found {
		occupied[schema.Identifier(table.Schema)] = true
	}
	all, names := map[string]Position{}, make([]string, len(datasets))
	for i, name := range datasets {
		all[name], names[i] = Position{Dataset: schema.Dataset{Name: name}, Booked: booked, Vacant: !occupied[schema.Identifier(name)]}, schema.Literal(name)
	}
	if err == nil && found.Has(stamp.FormatTable) {
		err = stamp.CheckFormat(ctx, q)
	}
	if err != nil || !found.Has(datasetsTable) || len(datasets) == 0 {
		return all, err
	}
	rows, err := warehouse.Strings(ctx, q, "select dataset, run, run_id, tables from "+datasetsTable.SQL()+" where dataset in ("+strings.Join(names, ", ")+")")
	for _, row := range rows {
		at := all[row[0]]
		at.Run, _ = strconv.Atoi(row[1])
		at.RunID, at.Intact = row[2], booked
		if err := json.Unmarshal([]byte(row[3]), &at.Dataset); err != nil {
			return all, err
		}
		for table := range at.Dataset.Tables {
			at.Intact = at.Intact && found.Has(Table(at.Dataset, table)) && found.Has(History(at.Dataset, table))
		}
		all[row[0]] = at
	}
	return all, err
}

// OpenBooks makes Millrace's own tables, in a transaction of its own, since all datasets share them.
func OpenBooks(ctx context.Context, house warehouse.Warehouse) error {
	release, err := house.Lock(ctx, "books", func() {})
	if err != nil {
		return err
	}
	defer release()
	tx, err := house.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := stamp.MarkFormat(ctx, tx); err != nil {
		return err
	}
	for _, table := range books {
		if err := tx.Define(ctx, table); err != nil {
			return err
		}
	}
	return tx.Commit(ctx)
}

// Advance moves a dataset from one position to the last of some consecutive runs. It fails if another
// transaction has moved it meanwhile, so that no run is ever applied twice or out of turn.
func Advance(ctx context.Context, tx warehouse.Tx, from Position, runs []*archive.Run, dataset schema.Dataset) (Position, error) {
	last := runs[len(runs)-1]
	to := Position{Run: last.Number, RunID: last.ID, Dataset: dataset, Intact: true, Booked: true}
	tables, err := json.Marshal(dataset)
	if err != nil {
		return to, err
	}
	statement := "update " + datasetsTable.SQL() + " set run = $2, run_id = $3, tables = $4 where dataset = $1 and run_id = " + schema.Literal(from.RunID)
	if from.Run == 0 {
		statement = "insert into " + datasetsTable.SQL() + " values ($1, $2, $3, $4)"
	}
	moved, err := tx.Exec(ctx, statement, dataset.Name, int64(to.Run), to.RunID, string(tables))
	if err != nil {
		return to, err
	}
	if moved != 1 {
		return to, fmt.Errorf("another process has loaded %s meanwhile; run again", dataset.Name)
	}
	if runs[0].Number <= from.Run {
		if _, err := tx.Exec(ctx, "delete from "+runsTable.SQL()+" where dataset = $1", dataset.Name); err != nil {
			return to, err
		}
	}
	var rows []byte
	for _, run := range runs {
		rows = record.AppendInt(record.AppendInt(record.AppendBytes(rows, dataset.Name), int64(run.Number)), run.Time.UnixMicro())
	}
	return to, tx.Insert(ctx, runsTable, warehouse.OneBatch(rows, int64(len(runs))))
}

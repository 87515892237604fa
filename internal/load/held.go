package load

import (
	"context"
	"strconv"

	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/scratch"
	"github.com/millrace/millrace/internal/warehouse"
)

// HeldFailures carries the failures of held changes over their rollback, since they often explain the hold.
type HeldFailures struct {
	listed string
	stage  stage
}

// KeepFailures copies out the failures that the changes under review brought.
func (r *Review) KeepFailures(ctx context.Context, tempDir string) (*HeldFailures, error) {
	held := &HeldFailures{listed: failuresOf(r.old.Name, r.source), stage: stage{file: scratch.New(tempDir)}}
	columns := FailuresTable.Columns[:len(FailuresTable.Columns)-1]
	query := "select " + ColumnList("", columns) + " from " + held.listed + " and " + r.isNew()
	var row []byte
	err := warehouse.Each(ctx, r.tx, func(values [][]byte) error {
		row = row[:0]
		for i, value := range values {
			switch {
			case value == nil:
				row = record.AppendNull(row)
			case columns[i].Type.Kind == schema.Integer:
				number, _ := strconv.ParseInt(string(value), 10, 64)
				row = record.AppendInt(row, number)
			case columns[i].Type.Kind == schema.Boolean:
				row = appendBool(row, string(value) == "true")
			default:
				row = record.AppendBytes(row, value)
			}
		}
		piece, err := held.stage.file.Append(appendBool(row, true))
		held.stage.add(&stagedBatch{failures: segment{piece, 1}})
		return err
	}, query)
	if err != nil {
		held.Close()
		return nil, err
	}
	return held, nil
}

// Apply lists the failures in place of an earlier hold's.
func (h *HeldFailures) Apply(ctx context.Context, tx warehouse.Tx) error {
	if _, err := tx.Exec(ctx, "delete from "+h.listed+" and (held or kind = $1)", FailedFetch); err != nil {
		return err
	}
	rows := h.stage.batchesOf(h.stage.batches, func(b *stagedBatch) segment { return b.failures }, func(to, staged []byte, _ *stagedBatch) []byte {
		return append(to, staged...)
	})
	if rows.Count == 0 {
		return nil
	}
	return tx.Insert(ctx, FailuresTable, rows)
}

// Close frees the copy.
func (h *HeldFailures) Close() { h.stage.file.Close() }

// ForgetHeldFailures takes off the list the failures of a hold that has lapsed.
func ForgetHeldFailures(ctx context.Context, tx warehouse.Tx, dataset, source string) error {
	_, err := tx.Exec(ctx, "delete from "+failuresOf(dataset, source)+" and held and kind <> $1", FailedFetch)
	return err
}

package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// markAccepted marks the listed failures that have the IDs.
func markAccepted(ctx context.Context, tx warehouse.Tx, source *Source, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	chunks := slices.Collect(slices.Chunk(ids, idsPerBatch))
	table, err := fillTemporary(ctx, tx, warehouse.Batches{Count: len(chunks), Rows: int64(len(ids)), Read: func(chunk int, to []byte) ([]byte, error) {
		for _, id := range chunks[chunk] {
			to = record.AppendBytes(to, id)
		}
		return to, nil
	}}, column("id", schema.Text))
	if err != nil {
		return err
	}
	_, err = tx.Exec(warehouse.WithMemory(ctx, int64(len(ids))*endedRowMemory),
		fmt.Sprintf("update %s set accepted = true where dataset = %s and source = %s and not accepted and id in (select id from %s)",
			FailuresTable.SQL(), schema.Literal(source.Dataset.Name), schema.Literal(source.Name), table))
	return err
}

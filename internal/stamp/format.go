package stamp

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// Format is the version of Millrace's own tables and columns in a warehouse. It rises when an earlier release would misread them.
const Format = 1

// FormatTable never changes its shape. A warehouse without it has format 1.
var FormatTable = warehouse.Table{Schema: Table.Schema, Name: "format", Columns: []schema.Column{
	{Name: "version", Type: schema.Type{Kind: schema.Integer}},
}}

// CheckFormat refuses a warehouse that a later release has written. FormatTable must exist.
func CheckFormat(ctx context.Context, q warehouse.Querier) error {
	found, err := warehouse.Ints(ctx, q, "select coalesce(max(version), 0) from "+FormatTable.SQL())
	if err == nil && found[0] > Format {
		return fmt.Errorf("the warehouse has format %d, and this Millrace reads up to %d: upgrade Millrace", found[0], Format)
	}
	return err
}

// MarkFormat records the format in a warehouse that has none, and checks it.
func MarkFormat(ctx context.Context, tx warehouse.Tx) error {
	if err := tx.Define(ctx, FormatTable); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, fmt.Sprintf("insert into %[1]s select %d where not exists (select 1 from %[1]s)", FormatTable.SQL(), Format)); err != nil {
		return err
	}
	return CheckFormat(ctx, tx)
}

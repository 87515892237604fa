package pipeline

import (
	"context"
	"path/filepath"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/warehouse"
)

// ledgerDir names the folder of a source's states under one mapping, within the state folder.
func (d *dataset) ledgerDir(def definition) string {
	_, mark := d.forgotten(def.Source)
	return filepath.Join("cache", d.name, def.Source, def.reading+mark+"-"+ledger.Layout)
}

// records counts a source's records in the warehouse. It scans the tables only if the ledger cannot tell.
func (d *dataset) records(ctx context.Context, source string) (records int64, _ error) {
	if records, ok := d.recordsByLedger(source); ok {
		return records, nil
	}
	tables := d.position.Dataset
	for root, table := range tables.Tables {
		if table.Parent == "" {
			count, err := warehouse.Ints(ctx, d.Warehouse, "select count(*) from "+load.Table(tables, root).SQL()+" where "+load.OfSource(tables, root, source))
			if err != nil {
				return 0, err
			}
			records += count[0]
		}
	}
	return records, nil
}

// applied is where the warehouse has a source.
func (d *dataset) applied(source string) archive.Standing {
	log := d.logs()[source]
	return log[:len(log)-len(log.After(d.position.Run))].Standing(source)
}

// recordsByLedger needs the state that followed the warehouse's last run, and no edit since.
func (d *dataset) recordsByLedger(source string) (records int64, ok bool) {
	from := d.log.After(d.position.Run - 1)
	if len(from) == 0 || from[0].ID != d.position.RunID {
		return 0, false
	}
	standing := d.applied(source)
	if standing.Definition == "" || len(standing.Loads) == 0 {
		return 0, true
	}
	def, err := d.declaredDefinition(source)
	if err != nil || def.id != standing.Definition {
		return 0, false
	}
	records, err = ledger.Records(d.statePath(d.ledgerDir(def), standing.Loads[len(standing.Loads)-1].Run.ID))
	return records, err == nil
}

package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/engines"
)

// Verification is what Verify looked at, and found.
type Verification struct {
	archive.Audit
	Tables int   `json:"tables"`
	Rows   int64 `json:"rows"`
	// Problems each say what differs and what to do.
	Problems []string `json:"problems"`
}

func (v *Verification) problem(format string, args ...any) {
	v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
}

// Verify checks the archive, and then that the datasets' tables and history are what it gives. It changes neither.
func (p *Pipeline) Verify(ctx context.Context) (*Verification, error) {
	task := p.Progress.Start("checking the archive", "documents", 0)
	audit, err := p.Archive.Audit(ctx, task)
	task.Done()
	v := &Verification{Audit: audit, Problems: append([]string{}, audit.Damage...)}
	if err != nil || len(v.Problems) > 0 {
		return v, err
	}
	names, err := p.Archive.Datasets(ctx)
	if err != nil {
		return v, err
	}
	for _, declared := range p.Project.Datasets {
		names = append(names, declared.Schema.Name)
	}
	slices.Sort(names)
	// All the live tables are read first, and one scratch warehouse serves all, since opening one costs as much as it has tables.
	var live []*digested
	for _, name := range slices.Compact(names) {
		d := &digested{name: name}
		if d.log, d.tables, err = p.digestLive(ctx, name, v, &d.retained); err != nil {
			return v, fmt.Errorf("verify %s: %w", name, err)
		} else if d.tables != nil {
			live = append(live, d)
		}
	}
	return v, p.compareDerived(ctx, live, v)
}

// digested is a dataset's live tables, and the runs that they should follow from.
type digested struct {
	name     string
	log      archive.Log
	retained []string
	tables   map[string]warehouse.Digest
}

// compareDerived replays the datasets into a scratch warehouse, with none of the project's caches.
func (p *Pipeline) compareDerived(ctx context.Context, live []*digested, v *Verification) (err error) {
	dir, discard, err := p.scratchDir("verify-")
	if err != nil {
		return err
	}
	defer discard()
	scratch, project := *p, *p.Project
	project.Dir = dir
	scratch.Project, scratch.Pool = &project, nil
	if scratch.Warehouse, err = engines.Open(scratch.statePath("warehouse.duckdb"), scratch.statePath()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scratch.Warehouse.Close()) }()
	for _, d := range live {
		derived, tables, err := scratch.digestDerived(ctx, d)
		if err != nil {
			return fmt.Errorf("verify %s: %w", d.name, err)
		}
		for _, table := range tables {
			got := d.tables[table.SQL()]
			v.Tables++
			v.Rows += got.Rows
			if difference := got.Difference(derived[table.SQL()]); difference != "" {
				v.problem("%s.%s is not what the archive gives: %s; `millrace rebuild %[1]s` puts it right", d.name, table.Name, difference)
			}
		}
	}
	return nil
}

// digestLive keeps runs waiting only while it reads the tables. It returns no digests if there is nothing to compare.
// It sets retained to the conditions on the history that the archive can still give.
func (p *Pipeline) digestLive(ctx context.Context, name string, v *Verification, retained *[]string) (archive.Log, map[string]warehouse.Digest, error) {
	release, err := p.lock(ctx, "dataset", name)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	log, err := p.Archive.Log(ctx, name, nil)
	if err != nil {
		return nil, nil, err
	}
	at, err := load.ReadPosition(ctx, p.Warehouse, name)
	switch {
	case err != nil:
		return nil, nil, err
	case at.Run > log.Last() || at.Run > 0 && log[at.Run-1].ID != at.RunID:
		v.problem("the tables of %s come from run %d, which this archive lacks; check `archive`, or restore its runs/%[1]s from a backup", name, at.Run)
	case at.Run < log.Last():
		v.problem("the tables of %s stand at run %d of %d, as after a kill or a restore; `millrace run --offline %[1]s` catches up", name, at.Run, log.Last())
	case at.Run > 0 && !at.Intact:
		v.problem("a table of %s has been dropped; `millrace rebuild %[1]s` puts it back", name)
	case at.Run > 0:
		if *retained, err = p.retainedHistory(ctx, name, log); err != nil {
			return nil, nil, err
		}
		digests, err := digestTables(ctx, p.Warehouse, tablesWithHistory(at.Dataset), *retained)
		return log, digests, err
	}
	return nil, nil, nil
}

func (p *Pipeline) retainedHistory(ctx context.Context, name string, log archive.Log) (conditions []string, _ error) {
	for _, source := range log.Sources() {
		manifests, err := p.Archive.Outlines(ctx, name, source, nil)
		if err != nil {
			return nil, err
		}
		if run := archive.RetainsAfter(manifests); run > 0 {
			conditions = append(conditions, fmt.Sprintf("(_source <> %s or _ended_run > %d)", schema.Literal(source), run))
			p.Progress.Note("%s.%s: history that ended by run %d is not compared, since `keep` has dropped its bytes", name, source, run)
		}
	}
	return conditions, nil
}

// digestDerived replays a log into a scratch pipeline, and then frees the space.
func (p *Pipeline) digestDerived(ctx context.Context, live *digested) (map[string]warehouse.Digest, []warehouse.Table, error) {
	d, err := p.openDataset(ctx, live.name)
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(p.statePath("cache"))
	err = d.lockedAsIs(ctx, func() error {
		// The archive may have gained runs since the live tables were read.
		d.log = live.log
		return d.restore(ctx, 0)
	})
	if err != nil {
		return nil, nil, err
	}
	tx, err := p.Warehouse.Begin(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer tx.Rollback()
	tables := tablesWithHistory(d.position.Dataset)
	digests, err := digestTables(ctx, tx, tables, live.retained)
	for i := 0; err == nil && i < len(tables); i++ {
		err = load.Drop(ctx, tx, tables[i])
	}
	if err != nil {
		return nil, nil, err
	}
	return digests, tables, tx.Commit(ctx)
}

func digestTables(ctx context.Context, q warehouse.Querier, tables []warehouse.Table, retained []string) (digests map[string]warehouse.Digest, err error) {
	digests = map[string]warehouse.Digest{}
	for _, table := range tables {
		var conditions []string
		if slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Name == "_ended_run" }) {
			conditions = retained
		}
		if digests[table.SQL()], err = warehouse.DigestOf(ctx, q, table, conditions...); err != nil {
			return nil, err
		}
	}
	return digests, nil
}

func tablesWithHistory(dataset schema.Dataset) (tables []warehouse.Table) {
	for table := range dataset.Tables {
		tables = append(tables, load.Table(dataset, table), load.History(dataset, table))
	}
	return tables
}

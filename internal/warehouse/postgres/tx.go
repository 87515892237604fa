package postgres

import (
	"context"
	"errors"

	"github.com/millrace/millrace/internal/warehouse"
)

// At the default random_page_cost, which suits spinning disks, deleting 1% of a table by key scans all of it.
const beginLoad = `set random_page_cost = 1.1; set work_mem = '64MB'; set temp_buffers = '64MB';
	set maintenance_work_mem = '512MB'; set idle_in_transaction_session_timeout = 0;
	begin isolation level read committed`

type transaction struct {
	session
	// created holds the quoted names of the tables that no other session can see yet.
	created map[string]bool
	// unindexed is the tables that Index has yet to finish.
	unindexed []*unindexed
}

func (d *database) Begin(ctx context.Context) (warehouse.Tx, error) {
	s, err := d.connect(ctx, beginLoad)
	if err != nil {
		return nil, err
	}
	return &transaction{session: s, created: map[string]bool{}}, nil
}

func (t *transaction) Query(ctx context.Context, query string, args ...any) (warehouse.Rows, error) {
	result, err := t.query(ctx, query, args, false)
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (t *transaction) Commit(ctx context.Context) error {
	defer t.Rollback()
	if err := t.index(ctx, false); err != nil {
		return err
	}
	// A process that is paused after this check loses the transaction along with its locks.
	if err := warehouse.CheckLocks(ctx); err != nil {
		return err
	}
	tag, err := t.conn.Exec(ctx, "commit")
	if err != nil {
		return t.explain(ctx, err)
	}
	if tag.String() != "COMMIT" {
		return errors.New("PostgreSQL rolled the transaction back, because one of its statements had failed")
	}
	return nil
}

func (t *transaction) Rollback() {
	if t.conn.PgConn().TxStatus() != 'I' {
		// Closing would roll back too, but would free the locks only some time after this returns.
		t.tidy("rollback")
	}
	t.close()
}

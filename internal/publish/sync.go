package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/publish/holdings"
	"github.com/millrace/millrace/internal/publish/spool"
	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

// Link says that a column holds an entity's names.
type Link = assemble.Link

// Request is one index to bring up to date.
type Request struct {
	Name      string
	Options   *Options
	Links     []Link
	Warehouse warehouse.Warehouse
	Target    target.Target
	// Dir is the folder of this index's ledger, and Scratch one for temporary files. Both are made if need be.
	Dir, Scratch string
	// Shared has the ledger, if other machines may write to the target. It may be nil.
	Shared *holdings.Shared
	// Progress may be nil.
	Progress progress.Reporter

	// Resend names documents to send even if they have not changed. Related adds the others in their graphs.
	Resend  []string
	Related bool
	// Everything builds the index again, behind the live one.
	Everything bool
	// Touched, if set, names the documents that may differ between two states of tables that have no history.
	Touched func(before, now stamp.Stamps) (ids []string, known bool)
}

// Result counts what one Sync did.
type Result struct {
	Sent    int64 `json:"sent"`
	Deleted int64 `json:"deleted"`
	// Rejections are the documents newly set aside. EachRejection lists all that stand.
	Rejections int64 `json:"rejected"`
	Rebuilt    bool  `json:"rebuilt"`
	// Unknown are the IDs in Resend that no document has.
	Unknown []string `json:"unknown,omitempty"`
}

// MissingError means that a table does not exist, perhaps because it has yet to be loaded or built.
type MissingError struct{ Table string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("the warehouse has no table %s: check the name, or run what makes it", e.Table)
}

// Sync makes the target equal to the tables. It takes the index's lock, and is safe to kill at any point.
func Sync(ctx context.Context, r Request) (Result, error) {
	if r.Progress == nil {
		r.Progress = progress.Silent{}
	}
	release, err := r.Warehouse.Lock(ctx, "publish "+r.Name, func() { r.Progress.Note("index %s: waiting for another run", r.Name) })
	if err != nil {
		return Result{}, err
	}
	defer release()
	result, err := attempt(ctx, r)
	if errors.Is(err, holdings.ErrDamaged) {
		r.Everything = true
		return attempt(ctx, r)
	}
	return result, err
}

// run is one attempt to sync.
type run struct {
	Request
	ledger *holdings.Ledger
	tables []string
	// next is the ledger's state once the target has committed.
	next    holdings.State
	rebuild bool

	source    assemble.Source
	layout    target.Layout
	documents assemble.Documents
	// wanted has, by part, the IDs that may have changed. It is nil if any may have.
	wanted *[spool.Parts]map[string]bool
	// forced are sent whether or not they have changed.
	forced map[string]bool
}

func attempt(ctx context.Context, request Request) (Result, error) {
	ledger, err := request.Shared.Open(ctx, request.Dir)
	if err != nil {
		return Result{}, err
	}
	defer ledger.Close()
	r := &run{Request: request, ledger: ledger, tables: request.Options.Tables(request.Links)}
	r.next.Definition = r.Options.digest(r.Links)
	stamps, err := stamp.All(ctx, r.Warehouse)
	if err != nil {
		return Result{}, err
	}
	if err := RequireTables(ctx, r.Warehouse, stamps, r.tables...); err != nil {
		return Result{}, err
	}
	if r.next.Generation, err = r.Target.Generation(ctx); err != nil {
		return Result{}, err
	}
	r.rebuild = r.Everything || r.next.Generation == "" || r.next.Generation != ledger.Generation
	if _, known := r.since(stamps); known && !moved(ledger, r.tables, stamps) && !ledger.Sending && len(r.Resend) == 0 {
		return Result{}, nil
	}
	if err := os.MkdirAll(r.Scratch, 0o777); err != nil {
		return Result{}, err
	}
	defer func() {
		if r.source != nil {
			r.source.Close()
		}
	}()
	if err := r.read(ctx); err != nil {
		return Result{}, err
	}
	result, err := r.publish(ctx)
	if err == nil && r.wanted == nil {
		r.addLookups(ctx)
	}
	return result, err
}

// RequireTables returns a MissingError for the first of the tables that does not exist.
// warehouse.Relations would miss materialized views.
func RequireTables(ctx context.Context, q warehouse.Querier, stamps stamp.Stamps, tables ...string) error {
	for _, name := range tables {
		if _, stamped := stamps[assemble.Key(name)]; stamped {
			continue
		}
		schemaName, table, _ := strings.Cut(assemble.Key(name), ".")
		found, err := warehouse.Ints(ctx, q, `select count(*) from pg_catalog.pg_class c join pg_catalog.pg_namespace n
			on n.oid = c.relnamespace where lower(n.nspname) = $1 and lower(c.relname) = $2`, schemaName, table)
		if err != nil {
			return err
		} else if found[0] == 0 {
			return &MissingError{name}
		}
	}
	return nil
}

// Rejection is a document that was set aside. Its ID is empty if it stands for the rows that have none.
type Rejection struct {
	ID, Reason string
	// Raw is the start of the document, or of each row that shares the ID, one to a line.
	Raw string
}

// EachRejection visits the rejections that stand.
func EachRejection(ledger *holdings.Ledger, visit func(Rejection) error) error {
	return eachEntry(ledger, func(e holdings.Entry) error {
		if len(e.Reason) == 0 {
			return nil
		}
		return visit(Rejection{string(e.ID), string(e.Reason), strings.ToValidUTF8(string(e.Raw), "")})
	})
}

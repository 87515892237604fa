package bigquery

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	api "google.golang.org/api/bigquery/v2"

	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/publish"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/publish/spool"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/state"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	batchTries = 3
	// trusted is how long a table whose source has not changed is taken to be as it was left.
	trusted = 24 * time.Hour
)

// Urgency says how soon changes are sent. None passes the daily limit.
type Urgency int

const (
	// Timer is AfterRun for a caller that asks all the time: the warehouse too is read only once in a while.
	Timer Urgency = iota
	// AfterRun sends unless the last batch is more recent than Options.Every.
	AfterRun
	// AtOnce checks the table, and sends what has changed.
	AtOnce
	// Everything replaces all rows at once.
	Everything
)

// Request is one table to bring up to date.
type Request struct {
	Options *Options
	Urgency Urgency
	// Project is the name that marks a table as ours, and Dir the folder in which a key file is looked for.
	Project, Dir string
	Warehouse    warehouse.Warehouse
	State        *state.DB
	// Scratch is a folder for temporary files.
	Scratch  string
	Progress progress.Reporter
	Now      func() time.Time
}

// Result is what one Sync did.
type Result struct {
	// Sent counts rows, and Deleted the ids that have gone.
	Sent    int64 `json:"sent"`
	Deleted int64 `json:"deleted"`
	Rebuilt bool  `json:"rebuilt"`
	// WaitsUntil is when changes that were held back can be sent.
	WaitsUntil time.Time `json:"waits_until,omitzero"`
}

// run is one Sync.
type run struct {
	Request
	*ledger
	client *client
}

// Sync makes the table in BigQuery equal to the warehouse's. It is safe to kill at any point, and to go on elsewhere.
func Sync(ctx context.Context, request Request) (Result, error) {
	r, to := &run{Request: request}, request.Options.To
	release, err := r.Warehouse.Lock(ctx, "bigquery "+digest(to.Table), func() { r.Progress.Note("%s: waiting for another run", to.Table) })
	if err != nil {
		return Result{}, err
	}
	defer release()
	if r.ledger, err = openLedger(ctx, r.State, to.Table); err != nil {
		return Result{}, err
	}
	basis, err := r.basis(ctx)
	if err != nil {
		return Result{}, err
	}
	if r.Urgency < AtOnce && r.isSettled(basis) {
		return Result{}, nil
	}
	// Where changes cannot be told, a run stands for one.
	if r.Waiting.IsZero() && (!r.Filled || basis != r.Basis || basis == "" && r.Urgency != Timer) {
		r.Waiting = r.Now()
		if err := r.save(ctx, ""); err != nil {
			return Result{}, err
		}
	}
	if due := r.due(); due.After(r.Now()) {
		if r.Failure != "" {
			err = fmt.Errorf("%s; it is tried again after %s", r.Failure, due.Local().Format(time.DateTime))
		}
		return Result{WaitsUntil: due}, err
	}
	r.Looked = r.Now()
	if err := r.save(ctx, ""); err != nil {
		return Result{}, err
	}
	result, err := r.attempt(ctx, basis)
	if err != nil && ctx.Err() == nil {
		r.Failure = err.Error()
		_ = r.save(ctx, "") // Without it the next run only tries sooner.
	}
	return result, err
}

// isSettled means that nothing is to be sent, and that the table was seen lately: others may delete it.
func (r *run) isSettled(basis string) bool {
	return r.Filled && r.Batch == "" && r.Failure == "" && r.Waiting.IsZero() && basis != "" && basis == r.Basis && r.Now().Sub(r.Looked) < trusted
}

// attempt sends a batch, and another if a job fails for a reason that passes: the failed job's ID is spent.
func (r *run) attempt(ctx context.Context, basis string) (_ Result, err error) {
	if r.client, err = connect(ctx, r.Options.To, r.Dir); err != nil {
		return Result{}, err
	}
	defer r.client.transport.CloseIdleConnections()
	pause := pauses()
	pause.InitialInterval = pause.MaxInterval // A table's rate limit is counted over ten seconds.
	return backoff.Retry(ctx, func() (result Result, err error) {
		if err = r.resume(ctx); err == nil {
			result, err = r.update(ctx, basis)
		}
		failed, ok := errors.AsType[*jobError](err)
		if err != nil && (!ok || !slices.Contains(passingReasons, failed.reason) || len(r.Begun) >= dailyBatches) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(batchTries), backoff.WithMaxElapsedTime(0))
}

func (r *run) basis(ctx context.Context) (string, error) {
	stamps, err := stamp.All(ctx, r.Warehouse)
	if err != nil {
		return "", err
	}
	return r.Options.basis(stamps), publish.RequireTables(ctx, r.Warehouse, stamps, r.Options.From)
}

// basis changes whenever the rows may have. It is "" if that cannot be told.
func (o *Options) basis(stamps stamp.Stamps) string {
	if change := stamps[assemble.Key(o.From)].Change; change != "" && !o.Rows().Volatile() {
		return digest(change, o.From, o.Columns, o.Where, o.ID)
	}
	return ""
}

// due is when the next batch may begin. One that a kill cut short does not wait.
func (r *run) due() (due time.Time) {
	later := func(moment time.Time) {
		if moment.After(due) {
			due = moment
		}
	}
	if len(r.Begun) >= dailyBatches {
		later(r.Begun[len(r.Begun)-dailyBatches].Add(24 * time.Hour))
	}
	if killed := r.Batch != "" && r.Failure == ""; r.Urgency < AtOnce && len(r.Begun) > 0 && !killed {
		later(r.Begun[len(r.Begun)-1].Add(r.Options.Every))
	}
	if r.Urgency == Timer {
		later(r.Looked.Add(r.Options.Every))
	}
	return due
}

func (r *run) update(ctx context.Context, basis string) (Result, error) {
	table, err := r.ownTable(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := os.MkdirAll(r.Scratch, 0o777); err != nil {
		return Result{}, err
	}
	c := &changes{ledger: r.ledger, rows: spool.New(r.Scratch)}
	defer c.rows.Close()
	var count int64
	if c.columns, count, err = read(ctx, r.Warehouse, r.Options, c.rows); err != nil {
		return Result{}, err
	}
	var added []*api.TableFieldSchema
	intact := table != nil && r.Urgency != Everything && r.isAsLeft(table)
	if intact {
		added, intact = lacking(table, c.columns)
	}
	if r.Generation == "" || r.Filled && !intact {
		r.Generation, r.Filled = digest(stamp.Token()), false
	}
	file, err := os.CreateTemp(r.Scratch, "bigquery-")
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	// Without a name, a kill leaves nothing behind.
	if err := errors.Join(os.Remove(file.Name()), c.write(ctx, file)); err != nil {
		return Result{}, err
	}
	c.rows.Close()
	if r.Filled && c.sent+c.removed == 0 && len(added) == 0 {
		r.Basis, r.Failure, r.Waiting = basis, "", time.Time{}
		return Result{}, r.end(ctx, false)
	}
	result := Result{Sent: c.sent, Deleted: c.removed, Rebuilt: !r.Filled}
	if err := r.send(ctx, c, file, &pending{Draft: c.draft, Rows: count, Basis: basis}); err != nil {
		return Result{}, err
	}
	return result, nil
}

// digest fits in a label, a job's ID and a table's name.
func digest(values ...any) string {
	encoded, _ := json.Marshal(values) // They are strings, numbers and lists of them.
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", sum[:16])
}

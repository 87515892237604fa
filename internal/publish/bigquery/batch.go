package bigquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	api "google.golang.org/api/bigquery/v2"
)

const (
	ownerLabel, generationLabel, turnLabel = "millrace", "millrace_generation", "millrace_turn"

	// stagingLife is when BigQuery removes a staging table that no run came back for.
	stagingLife = 24 * time.Hour
	// nothing is the query that uses up a job's ID.
	nothing = "SELECT 1"
)

// ownTable returns nil if the table does not exist, and an error if it is not this project's.
func (r *run) ownTable(ctx context.Context) (*api.Table, error) {
	table, err := r.client.find(ctx, r.client.table)
	if table != nil && table.Labels[ownerLabel] != digest(r.Project) {
		return nil, fmt.Errorf("BigQuery has a table %s that the project %s did not make: name another in to, or delete that one", r.address, r.Project)
	}
	return table, err
}

// isAsLeft notices a table that others have added rows to or deleted from, and a ledger that is older than the table.
func (r *run) isAsLeft(table *api.Table) bool {
	turn, err := strconv.ParseInt(table.Labels[turnLabel], 10, 64)
	return err == nil && turn < r.Turn && table.Labels[generationLabel] == r.Generation && int64(table.NumRows) == r.Rows
}

// send loads the changes into a staging table, and applies them in one statement.
func (r *run) send(ctx context.Context, c *changes, file io.ReaderAt, next *pending) error {
	task := r.Progress.Start(r.address+": sending", "rows", c.sent)
	defer task.Done()
	if err := r.load(ctx, c, file); err != nil {
		return err
	}
	r.Pending = next
	if err := r.save(ctx, ""); err != nil {
		return err
	}
	fits, err := r.prepare(ctx, c.columns)
	if err != nil {
		return err
	}
	staging := r.client.quote(r.Batch)
	work := query(merge(r.client.quote(r.client.table), staging, c.columns, !r.Filled))
	// Truncating may drop what users have attached to the table, so it is kept for columns that must change.
	if !r.Filled && !fits {
		work = query(selection(staging, c.columns))
		work.Query.DestinationTable = r.client.reference(r.client.table)
		work.Query.CreateDisposition, work.Query.WriteDisposition = "CREATE_NEVER", "WRITE_TRUNCATE"
	}
	job, err := r.client.run(ctx, r.Batch+"_apply", work, nil)
	if err != nil {
		return err
	}
	task.Add(c.sent)
	return errors.Join(failure(job), r.end(ctx, applied(job)))
}

// load names the batch by its data, so that a repeat is recognised, and by its turn, so that data which comes back is not.
func (r *run) load(ctx context.Context, c *changes, file io.ReaderAt) error {
	for {
		name := "millrace_" + digest(r.Generation, r.Turn, c.columns, c.digest.Sum(nil))
		if r.Batch != "" && r.Batch != name {
			if err := r.client.drop(ctx, r.Batch); err != nil {
				return err
			}
		}
		now := r.Now()
		r.Begun = append(slices.DeleteFunc(r.Begun, func(t time.Time) bool { return now.Sub(t) >= 24*time.Hour }), now)
		r.Batch, r.Failure = name, ""
		if err := r.save(ctx, ""); err != nil {
			return err
		}
		earlier, err := r.client.await(ctx, name+"_load")
		if is(err, http.StatusNotFound) {
			return r.upload(ctx, c, file)
		} else if err != nil {
			return err
		}
		staging, err := r.client.find(ctx, name)
		if err != nil || staging != nil && failure(earlier) == nil {
			return err
		}
		// An ID cannot be used again, even if its job failed or its table has expired.
		r.Turn++
	}
}

func (r *run) upload(ctx context.Context, c *changes, file io.ReaderAt) error {
	staging := &api.Table{Schema: &api.TableSchema{}, ExpirationTime: r.Now().Add(stagingLife).UnixMilli()}
	for _, staged := range stagedColumns(c.columns) {
		staging.Schema.Fields = append(staging.Schema.Fields, &api.TableFieldSchema{Name: staged.Name, Type: typeName(staged.Type)})
	}
	if err := r.client.create(ctx, r.Batch, staging); err != nil || c.sent+c.removed == 0 {
		return err
	}
	job, err := r.client.run(ctx, r.Batch+"_load", &api.JobConfiguration{Load: &api.JobConfigurationLoad{
		SourceFormat: "PARQUET", DestinationTable: r.client.reference(r.Batch), CreateDisposition: "CREATE_NEVER", WriteDisposition: "WRITE_APPEND",
	}}, file)
	if err != nil || failure(job) == nil {
		return err
	}
	return errors.Join(failure(job), r.end(ctx, false))
}

// prepare makes the table, or adds its new columns, and labels it with the turn. It reports whether the columns then fit.
func (r *run) prepare(ctx context.Context, columns []column) (fits bool, _ error) {
	labels := map[string]string{ownerLabel: digest(r.Project), generationLabel: r.Generation, turnLabel: strconv.FormatInt(r.Turn, 10)}
	table, err := r.ownTable(ctx)
	if err == nil && table == nil && !r.Filled {
		// It is looked at again, since another program may have made it just now.
		if err = r.client.create(ctx, r.client.table, &api.Table{Labels: labels, Schema: &api.TableSchema{Fields: tableFields(columns)}}); err == nil {
			table, err = r.ownTable(ctx)
		}
	}
	if table == nil {
		return false, cmp.Or(err, errors.New("the table was deleted while it was being published: the next batch makes it again"))
	}
	patch := &api.Table{Labels: labels}
	if !r.Filled && table.ExpirationTime != 0 {
		// A new table takes its dataset's default lifetime, and would vanish at the end of it.
		patch.NullFields = []string{"ExpirationTime"}
	}
	added, fits := lacking(table, columns)
	if fits && len(added) > 0 {
		patch.Schema = &api.TableSchema{Fields: append(table.Schema.Fields, added...)}
	}
	_, err = call(ctx, r.client.Tables.Patch(r.client.project, r.client.dataset, r.client.table, patch).Context(ctx).Do)
	return fits, err
}

// resume learns what became of a batch whose run did not see it end. If its last job has not begun, this takes
// the job's ID, so that a worker which was only paused cannot apply old rows over newer ones.
func (r *run) resume(ctx context.Context) error {
	if r.Account != r.client.account {
		// An account cannot read another's jobs, so what became of them stays unknown.
		r.Filled = r.Filled && r.Pending == nil
		if err := r.end(ctx, false); err != nil {
			return err
		}
		r.Account = r.client.account
	}
	if r.Pending == nil {
		return nil
	}
	job, err := r.client.run(ctx, r.Batch+"_apply", query(nothing), nil)
	if err != nil {
		return err
	}
	return r.end(ctx, applied(job))
}

func applied(job *api.Job) bool {
	return failure(job) == nil && job.Configuration.Query.Query != nothing
}

// end closes the batch under way, if any.
func (r *run) end(ctx context.Context, isApplied bool) error {
	if r.Batch != "" {
		if err := r.client.drop(ctx, r.Batch); err != nil {
			return err
		}
		r.Turn++
	}
	draft, before := "", r.standing
	if isApplied {
		draft, r.Filled, r.Rows, r.Basis, r.Failure = r.Pending.Draft, true, r.Pending.Rows, r.Pending.Basis, ""
		r.Sent, r.Waiting = r.Now(), time.Time{}
	}
	r.Batch, r.Pending = "", nil
	err := r.save(ctx, draft)
	if err != nil {
		// A later save must not record the batch without its parts.
		r.standing = before
	}
	return err
}

package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/publish"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/publish/bigquery"
	"github.com/millrace/millrace/internal/stamp"
)

const bigQueryPrefix = "bigquery/"

// BigQueryResult is what happened to one table in BigQuery.
type BigQueryResult struct {
	Name string `json:"name"`
	bigquery.Result
	Error string `json:"error,omitempty"`
}

// bigQueryError is told by a BigQueryResult too.
type bigQueryError struct{ error }

func (e *bigQueryError) Unwrap() error { return e.error }

// BigQueryStatus is how one table in BigQuery stands.
type BigQueryStatus struct {
	Name string `json:"name"`
	bigquery.Status
}

// Advice says what to do about a table that has failed or is late.
func (s BigQueryStatus) Advice() string {
	if s.State == bigquery.Late {
		return "Keep millrace serve running, or send them with: millrace publish " + s.Name
	}
	return "Mend the cause, then: millrace publish " + s.Name
}

// BigQueryStatuses asks neither BigQuery nor the warehouse, which may be busy.
func (p *Pipeline) BigQueryStatuses(ctx context.Context) ([]BigQueryStatus, error) {
	return p.bigQueryStatuses(ctx, nil)
}

// CompareBigQuery is BigQueryStatuses, and also sees edits and changes that no run has met.
func (p *Pipeline) CompareBigQuery(ctx context.Context) ([]BigQueryStatus, error) {
	if len(p.Project.BigQuery) == 0 {
		return nil, nil
	}
	stamps, err := stamp.All(ctx, p.Warehouse)
	if err != nil {
		return nil, err
	}
	return p.bigQueryStatuses(ctx, stamps)
}

func (p *Pipeline) bigQueryStatuses(ctx context.Context, stamps stamp.Stamps) (statuses []BigQueryStatus, _ error) {
	for _, table := range p.Project.BigQuery {
		db, err := p.State(ctx)
		if err != nil {
			return nil, err
		}
		var status bigquery.Status
		if table.Unset != nil {
			status.State, status.Error = bigquery.Failed, table.Unset.Error()
		} else if status, err = bigquery.Stand(ctx, db, &table.Options, stamps, time.Now()); err != nil {
			return nil, fmt.Errorf("%s: %w", table.Name, err)
		}
		status.Error = p.Project.Secrets.Redact(status.Error)
		statuses = append(statuses, BigQueryStatus{table.Name, status})
	}
	return statuses, nil
}

// SendWaiting sends BigQuery the changes that runs have held back, once they are due, and tells the channels of trouble.
func (p *Pipeline) SendWaiting(ctx context.Context) error {
	if len(p.Project.BigQuery) == 0 {
		return nil
	}
	summary := &Summary{}
	err := p.syncBigQuery(ctx, p.Project.BigQuery, bigquery.Timer, summary, nil)
	p.alertOf(ctx, nil, func(ctx context.Context, s *survey) { s.bigQuery(ctx, summary.BigQuery) })
	return err
}

func (p *Pipeline) publishToBigQuery(ctx context.Context, j *job) error {
	urgency := bigquery.AfterRun
	if j.refresh {
		urgency = bigquery.AtOnce // An erasure must not wait.
	}
	return p.syncBigQuery(ctx, p.Project.BigQuery, urgency, j.summary, func(table string) bool { return p.willMake(j, table) })
}

// publishToBigQueryOver takes only those that read any of the tables, which are given by stamp.Key.
func (p *Pipeline) publishToBigQueryOver(ctx context.Context, j *job, changed map[string]bool) error {
	tables := slices.DeleteFunc(slices.Clone(p.Project.BigQuery), func(t *project.BigQueryTable) bool { return !changed[assemble.Key(t.Options.From)] })
	return p.syncBigQuery(ctx, tables, bigquery.AfterRun, j.summary, nil)
}

func (p *Pipeline) sendAtOnce(ctx context.Context, tables []*project.BigQueryTable, everything bool, summary *Summary) error {
	urgency := bigquery.AtOnce
	if everything {
		urgency = bigquery.Everything
	}
	return p.syncBigQuery(ctx, tables, urgency, summary, func(string) bool { return false })
}

// selectBigQuery takes the names of BigQuery's tables out of a request. No names select them all, unless documents are named.
func (p *Pipeline) selectBigQuery(request PublishRequest) (tables []*project.BigQueryTable, indexes []string, _ error) {
	if len(request.Indexes)+len(request.Resend) == 0 {
		return p.Project.BigQuery, nil, nil
	}
	var known []string
	for _, table := range p.Project.BigQuery {
		if known = append(known, table.Name); slices.Contains(request.Indexes, table.Name) {
			tables = append(tables, table)
		}
	}
	for _, name := range request.Indexes {
		if !strings.HasPrefix(name, bigQueryPrefix) {
			indexes = append(indexes, name)
		} else if !slices.Contains(known, name) {
			return nil, nil, config.Errorf("there is no %s: %s", name, config.Hint(name, known))
		}
	}
	return tables, indexes, nil
}

// syncBigQuery skips a table whose source is missing, if that is awaited or awaited is nil. One's error does not stop the next.
func (p *Pipeline) syncBigQuery(ctx context.Context, tables []*project.BigQueryTable, urgency bigquery.Urgency, summary *Summary, awaited func(table string) bool) error {
	if len(tables) == 0 {
		return nil
	}
	db, err := p.State(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, table := range tables {
		result, err := &BigQueryResult{Name: table.Name}, table.Unset
		if err == nil {
			result.Result, err = bigquery.Sync(ctx, bigquery.Request{
				Options: &table.Options, Urgency: urgency, Project: p.Project.Name, Dir: p.Project.Dir,
				Warehouse: p.Warehouse, State: db, Scratch: p.statePath("tmp"), Progress: p.Progress, Now: time.Now,
			})
		}
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if missing, ok := errors.AsType[*publish.MissingError](err); ok && (awaited == nil || awaited(missing.Table)) {
			continue
		}
		if err != nil {
			result.Error = p.Project.Secrets.Redact(err.Error())
			if mistake, ok := errors.AsType[*config.Error](err); !ok || mistake.At.File == "" {
				err = fmt.Errorf("%s: %w", table.Name, err)
			}
			errs = append(errs, &bigQueryError{err})
		}
		summary.BigQuery = append(summary.BigQuery, result)
	}
	return errors.Join(errs...)
}

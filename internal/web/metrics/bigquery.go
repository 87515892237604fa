package metrics

import (
	"context"

	"github.com/millrace/millrace/internal/publish/bigquery"
	"github.com/millrace/millrace/internal/reload"
)

var (
	bigQueryRows   = describe("bigquery_rows", "Rows that the last batch left in the table.", "table")
	bigQueryFailed = describe("bigquery_failed", "1 if the last attempt to send changes failed.", "table")
	bigQueryLate   = describe("bigquery_late", "1 if changes are overdue, though nothing has failed.", "table")
	bigQuerySent   = describe("bigquery_sent_timestamp_seconds", "When the last batch was applied.", "table")
)

func readBigQuery(ctx context.Context, project *reload.Project) (s samples, _ error) {
	pipe, release := project.Use()
	defer release()
	tables, err := pipe.BigQueryStatuses(ctx)
	for _, table := range tables {
		s.gauge(bigQueryRows, float64(table.Rows), table.Name)
		s.flag(bigQueryFailed, table.State == bigquery.Failed, table.Name)
		s.flag(bigQueryLate, table.State == bigquery.Late, table.Name)
		s.moment(bigQuerySent, table.Sent, table.Name)
	}
	return s, err
}

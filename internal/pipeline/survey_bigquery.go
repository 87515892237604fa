package pipeline

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/alert"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/publish/bigquery"
)

// bigQuery takes failures from the results, and looks at every table for lateness: a late one is not being sent.
func (s *survey) bigQuery(ctx context.Context, results []*BigQueryResult) {
	for _, open := range s.open {
		if strings.HasPrefix(open.Subject, bigQueryPrefix) {
			s.examined[topicOf(open)] = !slices.ContainsFunc(s.Project.BigQuery, func(t *project.BigQueryTable) bool { return t.Name == open.Subject })
		}
	}
	for _, r := range results {
		s.look(r.Error != "", alert.Alert{
			Kind: alert.Run, Subject: r.Name, Title: r.Name + " could not be brought up to date", Detail: r.Error, Action: BigQueryStatus{Name: r.Name}.Advice(),
		})
	}
	statuses, err := s.BigQueryStatuses(ctx)
	if err != nil {
		s.Progress.Note("The tables in BigQuery could not be read for alerts: %v", err)
	}
	for _, status := range statuses {
		// One that fails has its alert, and has not caught up.
		if status.State != bigquery.Failed {
			s.look(status.State == bigquery.Late, alert.Alert{
				Kind: alert.Stale, Subject: status.Name, Title: status.Name + " is late", Action: status.Advice(),
				Detail: "Changes have waited since " + status.Waiting.UTC().Format(time.DateTime) + " UTC.",
			})
		}
	}
}

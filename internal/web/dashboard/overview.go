package dashboard

import (
	"net/http"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/publish/bigquery"
	"github.com/millrace/millrace/internal/web/page"
)

var overviewPage, waitingPage = parse("overview"), parse("waiting")

type overview struct {
	Name string
	// Current is false while the figures are older than the last change.
	Current                 bool
	Sources                 []health
	Problems                []problem
	Traffic                 []traffic
	BigQuery                []pipeline.BigQueryStatus
	Jobs                    []jobs.Job
	Records, Failures       int64
	Healthy, Tests, Passing int
}

func (d *Dashboard) overview(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	s, current, err := d.standing(ctx)
	if err != nil {
		return err
	}
	if s == nil {
		return waitingPage.Render(w, r, page.Page{Title: "Overview", Section: page.Overview})
	}
	pipe, release := d.Project.Use()
	o := overview{Name: pipe.Project.Name, Current: current}
	o.BigQuery, err = pipe.BigQueryStatuses(ctx)
	release()
	if err != nil {
		return err
	}
	if o.Sources, err = d.healths(ctx, s, ""); err != nil {
		return err
	}
	if o.Jobs, err = d.Jobs.List(ctx, jobs.Filter{Limit: 5}); err != nil {
		return err
	}
	if o.Traffic, err = d.traffics(ctx, ""); err != nil {
		return err
	}
	o.Problems, o.Tests, o.Passing = s.derivedProblems()
	o.Problems = append(o.Problems, bigQueryProblems(o.BigQuery)...)
	if problem, ok := unexplained(o.Jobs); ok && !slices.ContainsFunc(o.BigQuery, func(t pipeline.BigQueryStatus) bool {
		return t.Error != "" && strings.HasPrefix(problem.Detail, t.Name+": ")
	}) {
		o.Problems = append(o.Problems, problem)
	}
	workers, err := d.Jobs.Workers(ctx)
	if err != nil {
		return err
	}
	o.Problems = append(o.Problems, workerProblems(workers)...)
	if d.Project.Problem() != nil {
		o.Problems = append(o.Problems, problem{State: "broken", Tone: warn, Title: "The last edit of the project is not in force", Detail: "Mend the mistake, and it is picked up."})
	}
	for _, h := range o.Sources {
		o.Records, o.Failures, o.Problems = o.Records+h.Records, o.Failures+h.Failures, append(o.Problems, h.Problems...)
		if len(h.Problems) == 0 {
			o.Healthy++
		}
	}
	for _, count := range s.rejections {
		o.Failures += count
	}
	sortProblems(o.Problems)
	return overviewPage.Render(w, r, page.Page{Title: "Overview", Section: page.Overview, Data: o})
}

func bigQueryProblems(tables []pipeline.BigQueryStatus) (problems []problem) {
	for _, t := range tables {
		switch t.State {
		case bigquery.Failed:
			problems = append(problems, problem{State: t.State, Tone: bad, Title: t.Name + " could not be brought up to date", Detail: t.Error + ". " + t.Advice()})
		case bigquery.Late:
			problems = append(problems, problem{State: t.State, Tone: warn, Title: t.Name + " has changes that are overdue", Detail: t.Advice()})
		}
	}
	return problems
}

// unexplained returns the error of the last run that was tried, if it was no source's, test's or model's: an index's, say.
func unexplained(recent []jobs.Job) (problem, bool) {
	for _, job := range recent {
		if job.Kind != jobs.Run || job.Summary == nil || job.State == jobs.Cancelled {
			continue
		}
		explained := slices.ContainsFunc(job.Summary.Sources, func(r *pipeline.Result) bool { return r.Error != "" })
		for _, result := range job.Summary.Models {
			explained = explained || result.Failed()
		}
		return problem{"failed", bad, "The last run could not finish", job.Error, page.Path("/runs", job.ID)}, job.Error != "" && !explained
	}
	return problem{}, false
}

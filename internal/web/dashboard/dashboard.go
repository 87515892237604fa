// Package dashboard is the operators' pages: whether the data can be trusted, runs, failures and holds.
package dashboard

import (
	"cmp"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/figure"
	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/reload"
	"github.com/millrace/millrace/internal/web"
	"github.com/millrace/millrace/internal/web/page"
)

//go:embed templates
var templates embed.FS

// Dashboard serves the pages. It must not be copied once it has routes.
type Dashboard struct {
	Project *reload.Project
	Jobs    *jobs.Queue

	cache cache
	// decisionWait, if set, replaces the time that act waits.
	decisionWait time.Duration
}

// Routes adds the pages and their actions, all of which are for operators.
func (d *Dashboard) Routes(mux *web.Mux) {
	for pattern, handler := range map[string]web.Handler{
		"GET /{$}":                     d.overview,
		"GET /sources/{name}":          d.source,
		"POST /sources/{name}/pause":   d.pause,
		"POST /sources/{name}/resume":  d.resume,
		"GET /runs":                    d.runs,
		"POST /runs":                   d.start,
		"GET /runs/{id}":               d.run,
		"POST /runs/{id}/cancel":       d.cancel,
		"POST /runs/{id}/retry":        d.retry,
		"GET /workers":                 d.workers,
		"GET /failures":                d.failures,
		"POST /failures/accept":        d.acceptFailures,
		"POST /failures/retry":         d.retryFailures,
		"GET /holds/{source}":          d.hold,
		"POST /holds/{source}/approve": d.approve,
		"POST /holds/{source}/reject":  d.reject,
	} {
		mux.Operator(pattern, func(w http.ResponseWriter, r *http.Request) error { return withStatus(handler(w, r)) })
	}
}

// withStatus tells a request's own mistakes from the server's.
func withStatus(err error) error {
	if _, has := errors.AsType[*web.Error](err); has {
		return err
	}
	if _, mistaken := errors.AsType[*config.Error](err); mistaken || errors.Is(err, jobs.ErrNotFound) {
		return web.Errorf(http.StatusNotFound, "%w", err)
	}
	if errors.Is(err, jobs.ErrState) {
		return web.Errorf(http.StatusConflict, "%w", err)
	}
	return err
}

func parse(name string) *page.Template {
	funcs := template.FuncMap{"title": title, "outcome": outcome, "took": took, "sourceURL": sourceURL, "unit": figure.Unit}
	return page.ParseWith(funcs, templates, "templates/"+name+".html", "templates/parts.html")
}

// enqueue asks for a job, and leads to its page.
func (d *Dashboard) enqueue(w http.ResponseWriter, r *http.Request, request jobs.Request) error {
	job, err := d.Jobs.Enqueue(r.Context(), request)
	if err != nil {
		return err
	}
	return redirect(w, r, page.Path("/runs", job.ID))
}

// act queues a person's decision. A quick one leads to the given page, and one that is slow or fails to its job's.
func (d *Dashboard) act(w http.ResponseWriter, r *http.Request, to string, request jobs.Request) error {
	job, err := d.Jobs.Enqueue(r.Context(), request)
	if err == nil {
		job, err = d.Jobs.Await(r.Context(), job.ID, cmp.Or(d.decisionWait, 5*time.Second), nil)
	}
	if err != nil {
		return err
	}
	if job.State == jobs.Done {
		return redirect(w, r, to)
	}
	http.Redirect(w, r, page.Path("/runs", job.ID), http.StatusSeeOther)
	return nil
}

// redirect leads back to the page that the form names, or else to the given one.
func redirect(w http.ResponseWriter, r *http.Request, to string) error {
	if back := r.PostFormValue("back"); back != "" {
		to = web.LocalPath(back)
	}
	http.Redirect(w, r, to, http.StatusSeeOther)
	return nil
}

package watches

import (
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/explore"
	"github.com/millrace/millrace/internal/watch"
	"github.com/millrace/millrace/internal/web/page"
)

type watchView struct {
	*watch.Watch
	Problem string
	Latest  *watch.Entry
	Entries []entryView
	// Feed is empty if there is none, or its secret is not known.
	Feed string
}

// URL leads to what is watched, in the explorer.
func (v watchView) URL() string {
	if v.Entity != "" {
		return page.Path("/entities", v.Entity, v.EntityID)
	}
	return "/search?" + url.Values{"index": {v.Index}, "q": {v.Text}, "filter": v.Filters}.Encode()
}

func (v watchView) active() time.Time {
	if v.Latest != nil {
		return v.Latest.Time
	}
	return v.Created
}

type entryView struct{ *watch.Entry }

// URL is empty if there is no document to show.
func (e entryView) URL() string {
	if e.Document == "" || e.Gone {
		return ""
	}
	return explore.RecordPath(e.Index, e.Document)
}

func (e entryView) Tone() string {
	return map[watch.Kind]string{watch.Added: "ok", watch.Changed: "warn", watch.Removed: "bad", watch.Summary: "info", watch.Note: "info"}[e.Kind]
}

func (e entryView) Samples() []entryView { return viewEntries(e.Examples) }

func viewEntries(entries []*watch.Entry) (views []entryView) {
	for _, e := range entries {
		views = append(views, entryView{e})
	}
	return views
}

func list(w http.ResponseWriter, r *http.Request, store *watch.Store) error {
	all, err := store.List(r.Context())
	if err != nil {
		return err
	}
	latest, err := store.Latest(r.Context())
	if err != nil {
		return err
	}
	problems, err := store.Problems(r.Context())
	if err != nil {
		return err
	}
	var views []watchView
	for _, each := range all {
		views = append(views, watchView{Watch: each, Latest: latest[each.ID], Problem: problems[each.ID]})
	}
	slices.SortStableFunc(views, func(a, b watchView) int { return b.active().Compare(a.active()) })
	return listPage.Render(w, r, page.Page{Title: "Watches", Section: page.Watches, Data: views})
}

func show(w http.ResponseWriter, r *http.Request, store *watch.Store) error {
	found, err := store.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	entries, err := store.Entries(r.Context(), found.ID)
	if err != nil {
		return err
	}
	problems, err := store.Problems(r.Context())
	if err != nil {
		return err
	}
	secret, err := store.Secret(r.Context(), found)
	if err != nil {
		return err
	}
	view := watchView{Watch: found, Entries: viewEntries(entries), Problem: problems[found.ID]}
	if secret != "" {
		view.Feed = origin(r) + page.Path("/feeds", secret)
	}
	return watchPage.Render(w, r, page.Page{Title: "Watching " + found.Title, Section: page.Watches, Feed: view.Feed, Data: view})
}

// origin is how this request reached the server. The guard has checked its host.
func origin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

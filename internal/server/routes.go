package server

import (
	"io"
	"net/http"

	"github.com/millrace/millrace/internal/collect/segment"
	"github.com/millrace/millrace/internal/web"
	"github.com/millrace/millrace/internal/web/api"
	"github.com/millrace/millrace/internal/web/catalog"
	"github.com/millrace/millrace/internal/web/dashboard"
	"github.com/millrace/millrace/internal/web/explorer"
	"github.com/millrace/millrace/internal/web/page"
	"github.com/millrace/millrace/internal/web/watches"
)

// routes is the list of all that the server answers.
func (s *server) routes(access Access, sessions web.SessionStore) *web.Mux {
	mux := s.newMux(access, sessions)
	s.addCollector(mux)
	mux.Open(page.StaticPattern, page.Static)
	s.metrics.Routes(mux)
	(&api.API{Project: s.project, Queue: s.queue, Explorer: s.explorer, Stopping: s.stopping}).Routes(mux)
	(&catalog.Pages{Project: s.project, Queue: s.queue}).Routes(mux)
	(&dashboard.Dashboard{Project: s.project, Jobs: s.queue}).Routes(mux)
	(&explorer.Pages{Project: s.project, Explorer: s.explorer}).Routes(mux)
	(&watches.Pages{Project: s.project}).Routes(mux)
	return mux
}

// standbyRoutes has no pages, since an earlier process's copy of the project cannot say what is public now.
func (s *server) standbyRoutes(access Access) *web.Mux {
	mux := web.NewMux(web.Options{Token: access.Token, Hosts: access.hosts(), Log: s.log.Note, Redact: s.redact})
	s.addCollector(mux)
	mux.Open("/", func(w http.ResponseWriter, _ *http.Request) error {
		http.Error(w, "The server only collects events until a mistake in the project is mended. Its log says where.", http.StatusServiceUnavailable)
		return nil
	})
	return mux
}

func (s *server) addCollector(mux *web.Mux) {
	mux.Open("GET /healthz", health)
	s.collector.Routes(mux)
	segment.Routes(mux, s.collector)
}

// health says only that the process answers. Restarting it would mend neither a source nor a warehouse.
func health(w http.ResponseWriter, _ *http.Request) error {
	_, err := io.WriteString(w, "ok\n")
	return err
}

package server

import (
	"embed"
	"net/http"
	"slices"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/web"
	"github.com/millrace/millrace/internal/web/page"
)

//go:embed signin.html
var templates embed.FS

// newMux connects the guard to the project and to the look of the pages.
func (s *server) newMux(access Access, sessions web.SessionStore) *web.Mux {
	signIn := page.Parse(templates, "signin.html")
	return web.NewMux(web.Options{
		Token: access.Token, Hosts: access.hosts(), Sessions: sessions,
		HasPublic: s.hasPublic, Log: s.log.Note, Prepare: s.withViewer, ErrorPage: page.Error,
		Redact: s.redact,
		SignInPage: func(w http.ResponseWriter, r *http.Request, status int, form web.SignInForm) error {
			return signIn.Render(w, r, page.Page{Title: "Sign in", Status: status, Data: form})
		},
	})
}

func (s *server) redact(message string) string { return s.files().Secrets.Redact(message) }

func (s *server) files() *project.Project {
	pipe, release := s.project.Use()
	defer release()
	return pipe.Project
}

func (s *server) hasPublic() bool {
	return slices.ContainsFunc(s.files().Indexes, func(index *project.Index) bool { return index.Options.PublicDigest() != "" })
}

func (s *server) withViewer(r *http.Request) *http.Request {
	if !web.IsOperator(r) {
		return page.WithViewer(r, page.Viewer{Public: s.hasPublic()})
	}
	viewer := page.Viewer{Operator: true, SignOut: web.IsSignedIn(r)}
	if problem := s.project.Problem(); problem != nil {
		viewer.Problem = problem.Error()
	}
	return page.WithViewer(r, viewer)
}

// Package web guards the server's routes: sign-in, host and cross-site checks, headers, limits and errors.
package web

import (
	"net/http"
)

// Handler answers a request, or returns an error before it has written anything. See Errorf.
type Handler = func(http.ResponseWriter, *http.Request) error

// Options configure a Mux. The zero value is open to the local user, and answers errors in plain text.
type Options struct {
	// Token is what operators must present. Without one, any request that shows no sign of a proxy is an operator's,
	// which is fit only for fictional data.
	Token string
	// Sessions lets browsers sign in.
	Sessions SessionStore
	// Hosts are the names that the server answers to, besides localhost and IP addresses.
	Hosts []string
	// HasPublic reports whether some index is open to the public.
	HasPublic func() bool
	// Redact takes the project's secrets out of a message.
	Redact func(string) string
	// Log is told of the errors that are the server's fault.
	Log func(format string, args ...any)
	// Prepare may add to a request, once it is known who sent it, before any handler or page sees it.
	Prepare func(*http.Request) *http.Request
	// ErrorPage and SignInPage write a whole response, with the status given.
	ErrorPage  func(w http.ResponseWriter, r *http.Request, status int, message string)
	SignInPage func(w http.ResponseWriter, r *http.Request, status int, form SignInForm) error
}

// Mux is an http.Handler on which every route says who may use it. Patterns are http.ServeMux's.
type Mux struct {
	options   Options
	routes    *http.ServeMux
	crossSite *http.CrossOriginProtection
	sessions  *sessions
	attempts  attempts
	// intakes has the limit on the body for each path that Intake added.
	intakes map[string]int64
}

// NewMux returns a Mux that has only the routes for signing in and out.
func NewMux(options Options) *Mux {
	m := &Mux{
		options: options, routes: http.NewServeMux(), crossSite: http.NewCrossOriginProtection(),
		sessions: &sessions{token: options.Token, store: options.Sessions}, intakes: map[string]int64{},
	}
	m.Open("GET /signin", m.showSignIn)
	m.Open("POST /signin", m.signIn)
	m.Open("POST /signout", m.signOut)
	return m
}

// Operator adds a route that needs sign-in or the token.
func (m *Mux) Operator(pattern string, handler Handler) {
	m.handle(pattern, handler, func(w http.ResponseWriter, r *http.Request) error { return m.admit(w, r, false) })
}

// Public adds a route that anyone may use while some index is public. The handler limits itself with IsOperator.
func (m *Mux) Public(pattern string, handler Handler) {
	m.handle(pattern, handler, func(w http.ResponseWriter, r *http.Request) error { return m.admit(w, r, m.hasPublic()) })
}

// Open adds a route that needs no authentication, or does its own.
func (m *Mux) Open(pattern string, handler Handler) {
	m.handle(pattern, handler, func(http.ResponseWriter, *http.Request) error { return nil })
}

// Intake adds POST and OPTIONS at a fixed path, which other sites may call, with bodies of up to limit bytes.
// Neither the token nor a session counts there: the handler checks a key of its own, and the origin.
func (m *Mux) Intake(path string, limit int64, handler Handler) {
	m.intakes[path] = limit
	m.Open("POST "+path, handler)
	m.Open("OPTIONS "+path, handler)
}

func (m *Mux) handle(pattern string, handler, admit Handler) {
	m.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		err := admit(w, r)
		if err == nil {
			err = handler(w, m.prepare(r))
		}
		if err != nil {
			m.fail(w, r, err)
		}
	})
}

func (m *Mux) prepare(r *http.Request) *http.Request {
	if m.options.Prepare == nil {
		return r
	}
	return m.options.Prepare(r)
}

func (m *Mux) hasPublic() bool { return m.options.HasPublic != nil && m.options.HasPublic() }

// ServeHTTP checks and limits a request, and routes it.
func (m *Mux) ServeHTTP(plain http.ResponseWriter, r *http.Request) {
	w := &response{ResponseWriter: plain}
	setHeaders(w.Header())
	limit, intake := m.intakes[r.URL.EscapedPath()]
	if !intake {
		limit = maxBody
	}
	r, visit := begin(w, r, limit)
	defer visit.end()
	defer m.recoverPanic(w, r)
	if err := m.checkRequest(r, limit, intake); err != nil {
		// A page would tell a foreign site about the project.
		m.failPlainly(w, r, err)
		return
	}
	if !intake {
		m.identify(r, visit)
	}
	if handler, pattern := m.routes.Handler(r); pattern == "" {
		m.fail(w, r, m.unrouted(w, r, handler))
		return
	}
	m.routes.ServeHTTP(w, r)
}

// unrouted turns ServeMux's own refusal into an error, and tells a stranger nothing of which routes exist.
func (m *Mux) unrouted(w http.ResponseWriter, r *http.Request, refusal http.Handler) error {
	if err := m.admit(w, r, m.hasPublic()); err != nil {
		return err
	}
	answer := headersOnly{}
	refusal.ServeHTTP(answer, r)
	if allowed := answer.Header().Get("Allow"); allowed != "" {
		w.Header().Set("Allow", allowed)
		return Errorf(http.StatusMethodNotAllowed, "This address takes %s, not %s.", allowed, r.Method)
	}
	return Errorf(http.StatusNotFound, "There is nothing at this address.")
}

type headersOnly http.Header

func (h headersOnly) Header() http.Header       { return http.Header(h) }
func (headersOnly) Write(p []byte) (int, error) { return len(p), nil }
func (headersOnly) WriteHeader(int)             {}

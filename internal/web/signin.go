package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"
)

// SignInForm is the page that posts the fields "token" and "next" to /signin.
type SignInForm struct {
	Next string
	// Problem is why the last attempt failed.
	Problem string
}

var (
	errNoToken    = Errorf(http.StatusUnauthorized, "Sign in, or send the header Authorization: Bearer with the server's token: its MILLRACE_TOKEN, or else what is in .millrace/token.")
	errWrongToken = Errorf(http.StatusUnauthorized, "That is not this server's token.")
	errTooMany    = Errorf(http.StatusTooManyRequests, "Too many wrong tokens. Wait a few seconds, then try again.")
)

// identify recognises a browser. A Bearer header waits for admit, since an open route may have keys of its own.
func (m *Mux) identify(r *http.Request, v *visit) {
	v.signedIn = m.options.Token != "" && m.sessions.has(r)
	v.operator = m.options.Token == "" || v.signedIn
}

// admit lets in an operator, and if public is set anyone who claims to be none.
func (m *Mux) admit(w http.ResponseWriter, r *http.Request, public bool) error {
	if IsOperator(r) {
		return nil
	}
	err := errNoToken
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		err = m.tryToken(w, r, token)
		visitOf(r).operator = err == nil
	} else if public {
		return nil
	}
	if err != nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	return err
}

func (m *Mux) tryToken(w http.ResponseWriter, r *http.Request, token string) error {
	// Hashes hide the length too.
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(m.options.Token))
	err := m.attempts.judge(clientOf(r), subtle.ConstantTimeCompare(given[:], wanted[:]) == 1, time.Now())
	if errors.Is(err, errTooMany) {
		w.Header().Set("Retry-After", retryAfter)
	}
	return err
}

func (m *Mux) showSignIn(w http.ResponseWriter, r *http.Request) error {
	next := LocalPath(r.URL.Query().Get("next"))
	switch code := r.URL.Query().Get("code"); {
	case IsOperator(r):
	case code == "":
		return m.signInPage(w, r, http.StatusOK, SignInForm{Next: next})
	case !isGoodCode(m.options.Token, code):
		return m.signInPage(w, r, http.StatusUnauthorized, SignInForm{Next: next, Problem: "That link has expired."})
	default:
		if err := m.sessions.start(w, r); err != nil {
			return err
		}
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

func (m *Mux) signIn(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return Errorf(http.StatusBadRequest, "The form cannot be read: %w", err)
	}
	next := LocalPath(r.PostForm.Get("next"))
	if m.options.Token != "" {
		if err := m.tryToken(w, r, r.PostForm.Get("token")); err != nil {
			status, problem := m.explain(r, err)
			return m.signInPage(w, r, status, SignInForm{Next: next, Problem: problem})
		}
		if err := m.sessions.start(w, r); err != nil {
			return err
		}
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

func (m *Mux) signOut(w http.ResponseWriter, r *http.Request) error {
	if err := m.sessions.end(w, r); err != nil {
		return err
	}
	http.Redirect(w, r, "/signin", http.StatusSeeOther)
	return nil
}

func (m *Mux) signInPage(w http.ResponseWriter, r *http.Request, status int, form SignInForm) error {
	if m.options.SignInPage == nil {
		http.Error(w, form.Problem, status)
		return nil
	}
	return m.options.SignInPage(w, r, status, form)
}

// LocalPath returns an address that a request gave if it is safe to redirect to, and otherwise "/".
func LocalPath(address string) string {
	// Browsers read a backslash as a slash, and drop tabs and line ends.
	misleads := func(c rune) bool { return c == '\\' || unicode.IsControl(c) }
	if !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.ContainsFunc(address, misleads) {
		return "/"
	}
	return address
}

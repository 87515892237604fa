// Package page renders the web pages: one layout, one stylesheet, and the components and charts that pages share.
//
// A page's template is the inside of <main>, with [Page.Data] as its dot. Its functions are listed in funcs.go,
// and its class names at the top of static/style.css. Inline styles and scripts are refused by the browser.
package page

import (
	"bytes"
	"context"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"sync"
)

// Page is what one response shows.
type Page struct {
	Title   string
	Section Section // The entry of the navigation to mark.
	Feed    string  // The address of the page's Atom feed, if any.
	Status  int     // 200 unless set.
	// OwnSearch leaves the search box out of the header, for a page that has its own with id "q".
	OwnSearch bool
	Data      any
}

// Viewer is who is looking, which decides the navigation. The zero value is a stranger, who is shown none.
type Viewer struct {
	Operator bool   // Sees every section.
	Public   bool   // Sees Search, and a link to sign in.
	SignOut  bool   // Has a session to end.
	Problem  string // Why the last edit of the project is not in force. Only operators see it.
}

type viewerKey struct{}

// WithViewer returns the request with its viewer.
func WithViewer(r *http.Request, v Viewer) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), viewerKey{}, v))
}

func viewerOf(r *http.Request) Viewer {
	v, _ := r.Context().Value(viewerKey{}).(Viewer)
	return v
}

// Template is one kind of page.
type Template struct{ main *template.Template }

// Parse reads a page's template and then any files of definitions that it uses. It panics on a mistake,
// as templates are embedded.
func Parse(files fs.FS, names ...string) *Template { return ParseWith(nil, files, names...) }

// ParseWith is [Parse] with more functions.
func ParseWith(more template.FuncMap, files fs.FS, names ...string) *Template {
	t := template.New(path.Base(names[0])).Funcs(funcs).Funcs(more)
	return &Template{template.Must(t.ParseFS(files, names...))}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Render writes the page inside the layout. It writes nothing if the template fails.
func (t *Template) Render(w http.ResponseWriter, r *http.Request, p Page) error {
	return respond(w, r, p, func(out *bytes.Buffer) error { return t.main.Execute(out, p.Data) })
}

// Error writes a page that says what went wrong and where to go next.
func Error(w http.ResponseWriter, r *http.Request, status int, message string) {
	title, ok := errorTitles[status]
	if !ok {
		title = http.StatusText(status)
	}
	home := `<a class="button" href="/search">Search the data</a>`
	if viewerOf(r).Operator {
		home += ` <a class="button" href="/">Go to the overview</a>`
	}
	// Only a closed connection can fail here, and nobody is left to tell.
	_ = respond(w, r, Page{Title: title, Status: status}, func(out *bytes.Buffer) error {
		_, err := fmt.Fprintf(out, `<div class="empty error-page"><p class="eyebrow">Error %d</p><h1>%s</h1><p>%s</p><p>%s</p></div>`,
			status, escape(title), Prose(message), home)
		return err
	})
}

var errorTitles = map[int]string{
	http.StatusBadRequest:          "That request cannot be answered",
	http.StatusUnauthorized:        "Sign in to see this",
	http.StatusForbidden:           "That is not allowed",
	http.StatusNotFound:            "There is nothing here",
	http.StatusTooManyRequests:     "Too many requests",
	http.StatusInternalServerError: "Something went wrong",
	http.StatusServiceUnavailable:  "Not ready yet",
}

func respond(w http.ResponseWriter, r *http.Request, p Page, content func(*bytes.Buffer) error) error {
	out := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(out)
	out.Reset()

	writeHead(out, p, viewerOf(r))
	if err := content(out); err != nil {
		return err
	}
	out.WriteString("</main>\n</body>\n</html>\n")

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(out.Len()))
	if p.Status != 0 {
		w.WriteHeader(p.Status)
	}
	_, err := w.Write(out.Bytes())
	return err
}

package httpclient

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/millrace/millrace/internal/fetch/scrub"
)

type sentKey struct{}

// Scrubbing returns a context under which clients note the secrets that they send, for Sent.
func (o *Options) Scrubbing(ctx context.Context, tempDir string) context.Context {
	return context.WithValue(ctx, sentKey{}, scrub.New(o.secrets, tempDir))
}

// Sent returns the secrets that have been sent under ctx.
func Sent(ctx context.Context) *scrub.Set {
	sent, _ := ctx.Value(sentKey{}).(*scrub.Set)
	return sent
}

func noteRequest(sent *scrub.Set, request Request) {
	if !sent.HasVariables() {
		return
	}
	sent.Note("", request.URL.Path)
	sent.Note("", request.URL.RawQuery)
	sent.Note("", string(request.Body))
	form, _ := url.ParseQuery(string(request.Body)) // A body of another kind has no fields.
	for _, fields := range []map[string][]string{request.URL.Query(), form, request.Header} {
		for name, values := range fields {
			for _, value := range values {
				sent.Note(name, value)
			}
		}
	}
}

func noteCredentials(sent *scrub.Set, header http.Header, secrets ...string) {
	if sent == nil {
		return
	}
	for name := range header {
		value := header.Get(name)
		sent.Note(name, value)
		if scrub.IsCredential(name) {
			sent.Add(value[strings.LastIndexByte(value, ' ')+1:], scrub.Nameless)
		}
	}
	for _, secret := range secrets {
		sent.Note("secret", secret)
		sent.Add(secret, scrub.Nameless)
	}
}

package scrub

import (
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
)

func TestValuesLoseSecretsAndKeepSettings(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{"ACCESS_KEY", "hush/hush hush", "${ACCESS_KEY}"},
		{"ACCESS", "a1b2c3d4e5f6g7h8i9", "${ACCESS}"},
		{"DATABASE", "postgres://me:hush@example.org/db", "${DATABASE}"},
		{"FEED", "https://example.org/a?token=hushhush1", "https://example.org/a?token=***"},
		{"STATE", "North Dakota", "North Dakota"},
		{"SITE", "https://example.org/a?page=12345678", "https://example.org/a?page=12345678"},
	} {
		secrets := &config.Secrets{}
		secrets.Remember(c.variable, c.value)
		if got := Values(secrets, fetch.Values("").With(map[string]string{"v": c.value})).Map()["v"]; got != c.want {
			t.Errorf("%s: got %q, want %q", c.variable, got, c.want)
		}
	}
}

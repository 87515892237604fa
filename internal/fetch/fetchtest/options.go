package fetchtest

import (
	"fmt"
	"testing"

	"github.com/millrace/millrace/internal/config"
)

// HTTPOptions decodes the options of a fetcher that asks for url at no set rate. More of them are given as YAML.
func HTTPOptions[Options any](t testing.TB, url, more string) *Options {
	t.Helper()
	options := new(Options)
	text := fmt.Sprintf("{url: '%s', rate: unlimited, %s}", url, more)
	if err := config.Decode("s.yaml", []byte(text), options, config.Env{}); err != nil {
		t.Fatal(err)
	}
	return options
}

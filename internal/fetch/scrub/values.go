package scrub

import (
	"net/url"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
)

// Values takes the secrets out of those that come with a document. Mappings read them, so a variable that is no secret stays.
func Values(secrets *config.Secrets, values fetch.Values) fetch.Values {
	if values == "" {
		return values
	}
	s := New(secrets, "")
	for name, value := range values.Map() {
		clean := value
		if address, err := url.Parse(value); err == nil && address.Host != "" {
			if _, has := address.User.Password(); has {
				clean = secrets.Redact(value)
			}
			for field, sent := range address.Query() {
				s.Note(field, sent[0])
			}
		}
		s.Note(name, value)
		if clean = s.Text(clean); clean != value {
			values = values.With(map[string]string{name: clean})
		}
	}
	return values
}

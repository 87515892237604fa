package project

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/crypto/argon2"

	"github.com/millrace/millrace/internal/config"
)

// Stored is a Definition as the archive keeps it: its formats and mappings have each ${NAME} as written.
type Stored struct {
	Definition
	// Variables has a fingerprint of each one's value, so that a new value is an edit.
	Variables map[string]string `json:"variables,omitempty"`
}

// Stored returns the JSON of the source's Stored.
func (s *Source) Stored() ([]byte, error) {
	written := Stored{Definition: s.Definition}
	written.Feeds = s.written
	return written.WithPresentValues()
}

// WithPresentValues returns the JSON of s with the fingerprints of the environment as it is now.
func (s Stored) WithPresentValues() ([]byte, error) {
	s.Variables = map[string]string{}
	_, err := s.filled(func(name, value string) { s.Variables[name] = fingerprint(s.Dataset.Name, name, value) })
	if err != nil {
		return nil, err
	}
	return json.Marshal(s)
}

// Open fills in the variables from the environment, and fails unless they have the values that they had.
func (s Stored) Open(secrets *config.Secrets) (Definition, error) {
	changed := map[string]bool{}
	definition, err := s.filled(func(name, value string) {
		if secrets.Remember(name, value); fingerprint(s.Dataset.Name, name, value) != s.Variables[name] {
			changed[name] = true
		}
	})
	if err == nil && len(changed) > 0 {
		err = fmt.Errorf("the environment variable %s is not what it was when %s.%s was loaded: set it back, or apply the new value with `millrace rebuild %[2]s`",
			slices.Min(slices.Collect(maps.Keys(changed))), s.Dataset.Name, s.Source)
	}
	return definition, err
}

// filled returns a copy with the environment's values, and tells use of each.
func (s Stored) filled(use func(name, value string)) (Definition, error) {
	filled := Definition{Dataset: s.Dataset, Source: s.Source}
	text, err := json.Marshal(s.Feeds)
	if err != nil {
		return filled, err
	}
	if err := json.Unmarshal(text, &filled.Feeds); err != nil {
		return filled, err
	}
	for i := range filled.Feeds {
		for _, options := range []any{&filled.Feeds[i].Format, &filled.Feeds[i].Mapping} {
			config.FillIn(options, func(name string) string {
				value, set := os.LookupEnv(name)
				if !set {
					err = fmt.Errorf("the environment variable %s is not set, and the mapping that %s.%s was loaded with needs it", name, s.Dataset.Name, s.Source)
					return ""
				}
				use(name, value)
				return value
			})
		}
	}
	return filled, err
}

// fingerprints keeps those computed, since each is slow on purpose.
var fingerprints sync.Map

// fingerprint is Argon2id with the second setting of RFC 9106, section 4. Its salt is
// not random, since one mapping must have one ID on every machine.
func fingerprint(dataset, name, value string) string {
	compute, _ := fingerprints.LoadOrStore([3]string{dataset, name, value}, sync.OnceValue(func() string {
		const passes, kibibytes, lanes, size = 3, 64 << 10, 4, 16
		return hex.EncodeToString(argon2.IDKey([]byte(value), []byte("millrace/"+dataset+"/"+name), passes, kibibytes, lanes, size))
	}))
	return compute.(func() string)()
}

// Package scrub takes the secrets that a publisher or a program was given out of what it gives back.
package scrub

import (
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/config"
)

// minBytes keeps a value that data could hold by chance from being replaced in it.
const minBytes = 8

// Nameless replaces a secret that is no variable's value.
const Nameless = "***"

var (
	credentialName = regexp.MustCompile(`(?i)(key|token|secret|pass|passwd|password|pwd|auth|authorization|sig|signature|credentials?|cookie|app_?id)($|[^a-z])`)
	// surelyCredential is stricter, for variables that the project never names.
	surelyCredential = regexp.MustCompile(`(?i)secret|(token|pass|passwd|password|pwd|api_?key|access_?key)$`)
	// identifierName is the name of what a publisher's records may rightly repeat.
	identifierName = regexp.MustCompile(`(?i)(^|[^a-z])(id|uuid|account|customer|org|tenant|project|dataset)$`)
	dataKeyName    = regexp.MustCompile(`(?i)(partition|sort|primary|foreign|row|object)[-_]?key`)
	longRun        = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	percentEscape  = regexp.MustCompile(`%[0-9A-F]{2}`)
)

// Set is the secrets that one fetch has given out. It is safe for concurrent use, and nil is empty.
type Set struct {
	variables map[string]string
	tempDir   string

	mu           sync.Mutex
	replacements map[string]string // by spelling
}

// New returns an empty Set that will know the project's variables by name.
func New(secrets *config.Secrets, tempDir string) *Set {
	s := &Set{variables: map[string]string{}, tempDir: tempDir, replacements: map[string]string{}}
	for name, value := range secrets.Variables() {
		if value = strings.TrimSpace(value); len(value) >= minBytes {
			s.variables[name] = value
		}
	}
	return s
}

// IsCredential reports whether a field's name says that it holds a secret.
func IsCredential(field string) bool {
	return credentialName.MatchString(field) && !dataKeyName.MatchString(field)
}

// HasVariables reports whether Note can find anything.
func (s *Set) HasVariables() bool { return s != nil && len(s.variables) > 0 }

// Note adds the variables in what was sent. It tells a secret from an ordinary
// setting, such as a state's name, by how it is called or how it looks.
func (s *Set) Note(field, sent string) {
	if len(sent) < minBytes {
		return
	}
	for name, value := range s.variables {
		isAddress := strings.Contains(value, "://")
		switch {
		case isAddress && sent != value && strings.Contains(value, "="+sent) && IsCredential(field):
			s.Add(sent, Nameless)
		case isAddress || !strings.Contains(sent, value):
		case IsCredential(field) || IsCredential(name) || looksRandom(value) && !identifierName.MatchString(name):
			s.AddVariable(name)
		}
	}
}

// NoteEnvironment adds the secrets among a program's NAME=value pairs. Most of those are not the
// project's, so a plain word, which data may well hold, and the path of a file are left alone.
func (s *Set) NoteEnvironment(pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.TrimSpace(value)
		if address, err := url.Parse(value); err == nil && address.Host != "" {
			if password, _ := address.User.Password(); isMixed(password) {
				s.Add(password, Nameless)
			}
			for field, values := range address.Query() {
				if IsCredential(field) && isMixed(values[0]) {
					s.Add(values[0], Nameless)
				}
			}
		} else if surelyCredential.MatchString(name) && isMixed(value) || IsCredential(name) && looksRandom(value) {
			if _, err := os.Stat(value); err != nil {
				s.Add(value, "${"+name+"}")
			}
		}
	}
}

func looksRandom(text string) bool {
	return slices.ContainsFunc(longRun.FindAllString(text, -1), isMixed)
}

// isMixed reports whether text has both digits and something else.
func isMixed(text string) bool {
	return strings.ContainsAny(text, "0123456789") && strings.Trim(text, "0123456789") != ""
}

// AddVariable adds one of the project's variables.
func (s *Set) AddVariable(name string) { s.Add(s.variables[name], "${"+name+"}") }

// Variables names those that have been added, in order.
func (s *Set) Variables() (names []string) {
	for _, replacement := range slices.Compact(slices.Sorted(maps.Values(s.current()))) {
		if name, ok := strings.CutPrefix(replacement, "${"); ok {
			names = append(names, strings.TrimSuffix(name, "}"))
		}
	}
	return names
}

// Add adds a secret, in each spelling in which it may come back.
func (s *Set) Add(secret, replacement string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The least replacement wins, so that what is archived does not depend on the order of requests.
	if known, ok := s.replacements[secret]; len(secret) < minBytes || ok && known <= replacement {
		return
	}
	for _, spelling := range config.Spellings(secret) {
		quoted, _ := json.Marshal(spelling) // A string always can be.
		for _, echo := range []string{
			spelling, html.EscapeString(spelling), percentEscape.ReplaceAllStringFunc(spelling, strings.ToLower),
			string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(spelling, "/", `\/`), strings.ReplaceAll(spelling, "+", `\u002B`),
		} {
			s.replacements[echo] = replacement
		}
	}
	s.replacements[wide(secret)] = wide(replacement)
}

// wide spells ASCII as the part that UTF-16 has in common in both byte orders.
func wide(text string) string { return strings.Join(strings.Split(text, ""), "\x00") }

func (s *Set) current() replacements {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.replacements)
}

package scrub

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
)

// replacements are what takes each spelling's place.
type replacements map[string]string

// Text returns text without the secrets.
func (s *Set) Text(text string) string {
	all := s.current()
	for _, secret := range all.longestFirst() {
		text = strings.ReplaceAll(text, secret, all[secret])
	}
	return text
}

func (all replacements) longestFirst() []string {
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
}

// apply replaces in a stream. In a binary one it writes a star for each character, so that its offsets hold.
func (all replacements) apply(body io.Reader, binary bool, found *bool) io.Reader {
	for _, secret := range all.longestFirst() {
		with := all[secret]
		if binary {
			stars := []byte(secret)
			for i, b := range stars {
				if b != 0 {
					stars[i] = '*'
				}
			}
			with = string(stars)
		}
		body = &replacer{source: body, old: []byte(secret), with: with, found: found}
	}
	return body
}

// replacer replaces one text in a stream.
type replacer struct {
	source io.Reader
	old    []byte
	with   string
	held   []byte // could be the start of old
	ready  bytes.Buffer
	err    error
	// found is set once old has been met.
	found *bool
}

func (r *replacer) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.source.Read(p)
		r.held = append(r.held, p[:n]...)
		r.release()
	}
	return r.ready.Read(p)
}

func (r *replacer) release() {
	rest := r.held
	for len(r.old) > 0 {
		before, after, found := bytes.Cut(rest, r.old)
		if !found {
			break
		}
		r.ready.Write(before)
		r.ready.WriteString(r.with)
		rest, *r.found = after, true
	}
	sure := len(rest)
	if r.err == nil {
		sure = max(0, sure-len(r.old))
	}
	r.ready.Write(rest[:sure])
	r.held = append(r.held[:0], rest[sure:]...)
}

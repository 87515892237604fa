package watch

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/figure"
	"github.com/millrace/millrace/internal/publish/target"
)

// shownBytes is the longest value that is kept to show how it changed.
const shownBytes = 120

var (
	entitiesMember = []byte(`"` + target.EntitiesKey + `":{`)
	timeOfDay      = regexp.MustCompile(`T\d\d:.*`)
	ridMember      = regexp.MustCompile(`"_rid":"([0-9a-f-]{36})"`)
)

// member is what a watch remembers of a document that it matches.
type member struct {
	ID   string
	Hash uint64
	// Records has the _rid of each record that the document shows, its own first.
	Records      []string
	Title, Facts string
	Fields       []field
}

// field has the Text of a short value, and the Hash of any other.
type field struct {
	Name, Text string
	Hash       uint64
}

// content is a document less its entities' IDs, which are Millrace's opinion and not the publisher's word.
func content(document []byte) []byte {
	var kept []byte
	for {
		before, after, found := bytes.Cut(document, entitiesMember)
		if !found && kept == nil {
			return document
		} else if !found {
			return append(kept, document...)
		}
		kept = append(kept, bytes.TrimSuffix(before, []byte(","))...)
		end := 0
		for depth := 1; depth > 0 && end < len(after); end++ {
			switch after[end] {
			case '{':
				depth++
			case '}':
				depth--
			}
		}
		document = after[end:]
	}
}

func hashOf(document []byte) uint64 { return xxh3.Hash(content(document)) }

func (x *Index) member(id string, document []byte) *member {
	document = content(document)
	m, parsed := &member{ID: id, Hash: xxh3.Hash(document)}, gjson.ParseBytes(document)
	parsed.ForEach(func(key, value gjson.Result) bool {
		switch text := textOf(value); {
		case key.Str == "_rid":
			m.Records = append(m.Records, text)
		case key.Str == "_source" || value.Type == gjson.Null:
		case value.Type == gjson.JSON || len(text) > shownBytes:
			m.Fields = append(m.Fields, field{Name: strings.Clone(key.Str), Hash: xxh3.HashString(value.Raw)})
		default:
			m.Fields = append(m.Fields, field{Name: strings.Clone(key.Str), Text: text})
		}
		return true
	})
	for _, match := range ridMember.FindAllSubmatch(document, -1) {
		if rid := string(match[1]); len(m.Records) == 0 || rid != m.Records[0] && rid != m.Records[len(m.Records)-1] {
			m.Records = append(m.Records, rid)
		}
	}
	shown := func(path string) string {
		if value := parsed.Get(path); path != "" && value.Type != gjson.JSON {
			return shorten(textOf(value), shownBytes)
		}
		return ""
	}
	m.Title = cmp.Or(shown(x.title), shorten(id, shownBytes))
	var facts []string
	if date := shown(x.Options.Date); date != "" {
		facts = append(facts, x.Options.Date+" "+timeOfDay.ReplaceAllString(date, ""))
	}
	if amount := shown(x.Options.Amount); amount != "" {
		facts = append(facts, x.Options.Amount+" "+figure.Money(amount))
	}
	m.Facts = strings.Join(facts, ", ")
	return m
}

// textOf keeps a number's digits, and nothing of the document's memory.
func textOf(value gjson.Result) string {
	if value.Type == gjson.Number {
		return strings.Clone(value.Raw)
	}
	return strings.Clone(value.String())
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func differences(before, after *member) (found []Difference) {
	was := map[string]field{}
	for _, f := range before.Fields {
		was[f.Name] = f
	}
	for _, f := range after.Fields {
		if old := was[f.Name]; old.Hash != f.Hash {
			found = append(found, Difference{Name: f.Name})
		} else if old.Text != f.Text {
			found = append(found, Difference{f.Name, old.Text, f.Text})
		}
		delete(was, f.Name)
	}
	for _, f := range before.Fields {
		if _, emptied := was[f.Name]; emptied {
			found = append(found, Difference{Name: f.Name, Before: f.Text})
		}
	}
	return found
}

func pack(members []*member) ([]byte, error) {
	var packed bytes.Buffer
	w := s2.NewWriter(&packed, s2.WriterConcurrency(1), s2.WriterBlockSize(64<<10))
	err := errors.Join(gob.NewEncoder(w).Encode(members), w.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte) (members []*member, err error) {
	err = gob.NewDecoder(s2.NewReader(bytes.NewReader(packed))).Decode(&members)
	return members, err
}

// findMember searches members that are sorted by ID.
func findMember(members []*member, id string) *member {
	if at, found := slices.BinarySearchFunc(members, id, func(m *member, id string) int { return strings.Compare(m.ID, id) }); found {
		return members[at]
	}
	return nil
}

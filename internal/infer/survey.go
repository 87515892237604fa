package infer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/charset"
)

// group is the members of a document that share a layout.
type group struct {
	Layout
	root    *format.Outline
	notes   []string
	members []string
	bytes   int64
	// err is why its one member could not be surveyed.
	err error
}

// survey returns the largest group of members that can be read.
func survey(ctx context.Context, doc Document, hints Hints) (*group, error) {
	body, err := doc.Open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var groups []*group
	byLayout := map[string]*group{}
	buffer := bufio.NewReaderSize(nil, sniffBytes)
	err = container.Walk(ctx, body, container.Options{Members: hints.Members, TempDir: doc.TempDir}, func(member container.Member) {
		found := &group{Layout: hints.Layout, members: []string{member.Name}, err: member.Err}
		if found.err == nil {
			counted := &countingReader{Reader: member.Body}
			buffer.Reset(counted)
			found.err = found.survey(doc, buffer, hints.Each)
			found.bytes = counted.bytes
		}
		if found.err == nil {
			if alike := byLayout[found.signature()]; alike != nil {
				alike.add(found)
				return
			}
			byLayout[found.signature()] = found
		}
		groups = append(groups, found)
	})
	if err != nil {
		return nil, err
	}
	return choose(doc, groups)
}

type countingReader struct {
	io.Reader
	bytes int64
}

func (r *countingReader) Read(to []byte) (int, error) {
	n, err := r.Reader.Read(to)
	r.bytes += int64(n)
	return n, err
}

func (g *group) survey(doc Document, body *bufio.Reader, each string) error {
	head, err := body.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	name := path.Base(cmp.Or(g.members[0], doc.Name))
	if g.Format == "" {
		if g.Format, err = sniff(name, head); err != nil {
			return err
		}
	}
	if wide := wideEncoding(head); wide != "" && g.Format != "xml" && doc.Charset == "" && !g.has("encoding") {
		return fmt.Errorf("the file is not UTF-8, and has no byte-order mark to say what it is: try --encoding %s", wide)
	}
	options, err := g.Options()
	if err != nil {
		return err
	}
	surveyor, ok := options.Format().(format.Surveyor)
	if !ok {
		return errFixedWidth
	}
	look := surveyor.Survey
	if tree, ok := surveyor.(format.TreeSurveyor); ok {
		look = func(in format.Input) (*format.Survey, error) { return tree.SurveyEach(in, each) }
	} else if each != "" {
		return config.Errorf("--each is for XML and JSON, and %s is read as %s", name, g.Format)
	}
	found, err := look(format.Input{Body: body, Name: name, Charset: doc.Charset, TempDir: doc.TempDir})
	if err != nil {
		return advise(err)
	}
	g.root, g.notes = found.Root, found.Notes
	for _, setting := range found.Settings {
		if !g.has(setting.Key) {
			setting.Value = escapeVariables(setting.Value)
			g.Settings = append(slices.Clip(g.Settings), setting)
		}
	}
	return nil
}

func (l Layout) has(key string) bool {
	return slices.ContainsFunc(l.Settings, func(s format.Setting) bool { return s.Key == key })
}

// errEncoding marks bytes that do not fit the encoding, which no other member or record makes up for.
var errEncoding = errors.New("try --encoding windows-1252, the likeliest for Western text, and look at the accented letters")

// advise turns a format's advice about its options into flags.
func advise(err error) error {
	switch text := err.Error(); {
	case errors.Is(err, charset.ErrMisfit):
		cause, _, _ := strings.Cut(text, charset.ErrMisfit.Error())
		return fmt.Errorf("%s%w", cause, errEncoding)
	case strings.Contains(text, "`"):
		return fmt.Errorf("%w\nGive load a format's option as --set KEY=VALUE", err)
	}
	return err
}

// signature is equal for members that one mapping reads. Those with a header must have the same names in it.
func (g *group) signature() string {
	parts := []string{g.YAML(), g.root.Each.Path}
	if g.Format != "xml" && g.Format != "json" {
		for _, field := range g.root.Fields {
			parts = append(parts, field.From)
		}
		slices.Sort(parts[2:])
	}
	return strings.Join(parts, "\x00")
}

func (g *group) add(other *group) {
	g.members, g.bytes = append(g.members, other.members...), g.bytes+other.bytes
	merge(g.root, other.root, 0)
}

// choose takes the group with the most bytes, and names the members that it leaves out.
func choose(doc Document, groups []*group) (*group, error) {
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.bytes, a.bytes) })
	best := slices.IndexFunc(groups, func(g *group) bool { return g.err == nil })
	// A small file that can be read, such as a note, does not stand in for the data that cannot.
	if first := slices.IndexFunc(groups, func(g *group) bool { return !errors.Is(g.err, errNotText) }); best != first || best < 0 {
		return nil, groups[max(first, 0)].failure(doc)
	}
	chosen := groups[best]
	if len(chosen.members) > 1 {
		for i, note := range chosen.notes {
			chosen.notes[i] = chosen.members[0] + ": " + note
		}
	}
	var others []string
	for _, other := range groups {
		switch akin := path.Ext(other.members[0]) == path.Ext(chosen.members[0]) && (other.Format == chosen.Format || other.bytes == 0); {
		case other == chosen:
		case akin && errors.Is(other.err, errEncoding):
			return nil, other.failure(doc)
		case akin && other.err != nil:
			// The run sets it aside, where it stays in sight.
			chosen.members = append(chosen.members, other.members...)
		default:
			others = append(others, other.members...)
		}
	}
	if len(others) > 0 {
		chosen.Members = pattern(chosen.members, others)
		chosen.notes = append(chosen.notes, fmt.Sprintf("Read %s. Left out, as laid out otherwise: %s. Load one with --members NAME.",
			List(chosen.members), List(others)))
	}
	return chosen, nil
}

func (g *group) failure(doc Document) error {
	if _, usage := errors.AsType[*config.Error](g.err); usage {
		return g.err
	}
	return fmt.Errorf("%s: %w", path.Join(doc.Name, g.members[0]), g.err)
}

// pattern returns a glob that matches the wanted members and none of the others.
func pattern(wanted, others []string) string {
	if len(wanted) == 1 {
		return EscapeGlob(wanted[0])
	}
	extension := strings.ToLower(path.Ext(wanted[0]))
	has := func(name string) bool {
		name = strings.ToLower(name)
		return strings.HasSuffix(name, extension) || strings.HasSuffix(name, extension+".gz")
	}
	if !slices.ContainsFunc(others, has) && !slices.ContainsFunc(wanted, func(name string) bool { return !has(name) }) {
		return "*" + escapeAll(extension)
	}
	names := make([]string, len(wanted))
	for i, name := range wanted {
		names[i] = strings.ReplaceAll(escapeAll(name), ",", `\,`)
	}
	return "{" + strings.Join(names, ",") + "}"
}

// List names the first few items, and counts the rest.
func List(items []string) string {
	const shown = 8
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}

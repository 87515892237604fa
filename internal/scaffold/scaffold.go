// Package scaffold writes the project files that load a document.
//
// It only adds: a file that exists keeps every line, and after a failure the folder is as it was.
package scaffold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/filelock"
	"github.com/millrace/millrace/internal/format/formats"
	"github.com/millrace/millrace/internal/infer"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/schema"
)

// defaultDataset holds the tables that are given none.
const defaultDataset = "data"

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]*$`)

// Request is a document to load, and where to.
type Request struct {
	Dir    string
	Origin *Origin
	// Table is DATASET.TABLE, or empty to name it after the document.
	Table string
	Hints infer.Hints
}

// Outcome is the source that loads the document.
type Outcome struct {
	Project *project.Project
	Source  *project.Source
	// Table is the root table's name.
	Table string
	// Tables are what was found, parents first. There are none if the source was there already.
	Tables []*Table
	Found  *infer.Result
	// Files were written or added to. Their paths are relative to the project.
	Files []string
	// Shared means that other sources fill the table too.
	Shared bool
}

// Write makes sure that the project in r.Dir has a source that loads the document into the table.
func Write(ctx context.Context, r Request) (*Outcome, error) {
	dataset, table, err := r.target()
	if err != nil {
		return nil, err
	}
	w := &writer{Request: r, dataset: dataset, table: table}
	if err := w.look(); err != nil {
		return nil, err
	}
	if source := w.earlierSource(nil, ""); source != nil && r.Hints.Members == "" && r.Hints.Each == "" && len(r.Hints.Settings) == 0 {
		return w.outcome(source), nil
	}
	doc, err := r.Origin.document(ctx)
	if err != nil {
		return nil, err
	}
	found, err := infer.Read(ctx, doc, r.Hints)
	if err != nil {
		return nil, err
	}
	outcome, err := w.write(ctx, found)
	if err != nil {
		return nil, errors.Join(err, w.changes.undo())
	}
	r.Origin.reuseDownload(outcome.Source)
	return outcome, nil
}

func (r Request) target() (dataset, table string, err error) {
	if r.Table == "" {
		return defaultDataset, r.Origin.stem(), nil
	}
	dataset, table, _ = strings.Cut(r.Table, ".")
	if !validName.MatchString(dataset) || !validName.MatchString(table) {
		return "", "", config.Errorf("--table is %q: write DATASET.TABLE in letters, digits and _, such as city.payments", r.Table)
	}
	return dataset, table, nil
}

type writer struct {
	Request
	dataset, table string
	// project is nil until there is one, and existing is empty for a new dataset.
	project  *project.Project
	existing project.Dataset
	changes  changes
}

// look reads the project as it is now, and takes over its spelling of the dataset and the table.
func (w *writer) look() (err error) {
	if w.findYAML(".", "millrace") == "" {
		return nil
	}
	if w.project, err = project.Load(w.Dir); err != nil {
		return err
	}
	for _, dataset := range w.project.Datasets {
		if schema.Identifier(dataset.Schema.Name) == schema.Identifier(w.dataset) {
			w.existing, w.dataset = *dataset, dataset.Schema.Name
		}
	}
	declared := w.declared(w.table)
	if declared == nil {
		return nil
	}
	w.table = declared.Name
	sameColumn := func(column, given string) bool { return column == given || column == infer.Snake(given) }
	switch {
	case declared.Parent != "":
		return config.Errorf("%s.%s holds rows of %s: name another --table", w.dataset, w.table, declared.Parent)
	case len(w.Hints.Key) > 0 && len(declared.Key) == 0:
		return config.Errorf("%s.%s exists without a key: to give it one, write key: [%s] under the table in %s",
			w.dataset, w.table, strings.Join(w.Hints.Key, ", "), w.findYAML(w.folder(), "dataset"))
	case len(w.Hints.Key) > 0 && !slices.EqualFunc(declared.Key, w.Hints.Key, sameColumn):
		return config.Errorf("%s.%s exists with another key: to change it, write key: [%s] under the table in %s",
			w.dataset, w.table, strings.Join(w.Hints.Key, ", "), w.findYAML(w.folder(), "dataset"))
	}
	return nil
}

func (w *writer) folder() string { return path.Join("datasets", w.dataset) }

// findYAML returns the path of a folder's YAML file with the given stem, or "".
func (w *writer) findYAML(folder, stem string) string {
	entries, _ := os.ReadDir(filepath.Join(w.Dir, folder)) // a folder that cannot be read fails when it is written to
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), stem+".yaml") || strings.EqualFold(entry.Name(), stem+".yml") {
			return path.Join(folder, entry.Name())
		}
	}
	return ""
}

func (w *writer) declared(table string) *schema.Table {
	for i, declared := range w.existing.Schema.Tables {
		if schema.Identifier(declared.Name) == schema.Identifier(table) {
			return &w.existing.Schema.Tables[i]
		}
	}
	return nil
}

// earlierSource finds the source that loads the document into the table already: if a layout is given, the same part of it.
func (w *writer) earlierSource(layout *formats.Options, each string) *project.Source {
	for _, source := range w.existing.Sources {
		for i, feed := range source.Definition.Feeds {
			mappings, fills := feed.Mapping.Tables.Get(w.table)
			if layout != nil && w.Hints.Each != "" {
				fills = slices.ContainsFunc(mappings, func(m mapping.Table) bool { return m.Each.Path == each || m.Each.Path == w.Hints.Each })
			}
			if fills && w.Origin.fetchedBy(source.Fetchers[i]) && (layout == nil || partOf(*layout) == partOf(feed.Format)) {
				return source
			}
		}
	}
	return nil
}

// part is the options that pick within a document: its members, a sheet or a page's table.
type part struct {
	Members     string
	Sheet, HTML struct{ Name, Table string }
}

func partOf(options formats.Options) (p part) {
	// Options are stored as JSON in every run, so they do encode.
	encoded, _ := json.Marshal(options)
	_ = json.Unmarshal(encoded, &p)
	return p
}

func (w *writer) outcome(source *project.Source) *Outcome {
	return &Outcome{Project: w.project, Source: source, Table: w.table}
}

func (w *writer) write(ctx context.Context, found *infer.Result) (*Outcome, error) {
	release, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	// Another load may have written meanwhile.
	if err := w.look(); err != nil {
		return nil, err
	}
	layout, err := found.Options()
	if err != nil {
		return nil, err
	}
	if source := w.earlierSource(&layout, found.Root.Each.Path); source != nil {
		return w.outcome(source), nil
	}
	tables, err := w.place(found)
	if err != nil {
		return nil, err
	}
	shared := w.declared(w.table) != nil && len(w.mappings(w.table)) > 0
	name := infer.Distinct(w.Origin.stem(), func(name string) bool { return name == "dataset" || w.findYAML(w.folder(), name) != "" })
	if err := w.writeFiles(name, found, tables); err != nil {
		return nil, err
	}
	if w.project, err = project.Load(w.Dir); err != nil {
		return nil, config.Errorf("the files that load would write have a mistake, so they were not kept:\n%v", err)
	}
	sources, err := w.project.Select([]string{w.dataset + "." + name})
	if err != nil {
		return nil, err
	}
	outcome := w.outcome(sources[0])
	outcome.Tables, outcome.Found, outcome.Files, outcome.Shared = tables, found, w.changes.files, shared
	return outcome, nil
}

func (w *writer) lock(ctx context.Context) (release func(), err error) {
	file := filepath.Join(w.Dir, ".millrace", "load.lock")
	if err := w.changes.makeFolder(filepath.Dir(file)); err != nil {
		return nil, err
	}
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		w.changes.removeOnUndo(file)
	}
	return filelock.Acquire(ctx, file, func() {})
}

func (w *writer) writeFiles(source string, found *infer.Result, tables []*Table) error {
	if w.project == nil {
		dir, err := filepath.Abs(w.Dir)
		if err != nil {
			return err
		}
		name := cmp.Or(infer.Snake(filepath.Base(dir)), "my_project")
		if err := w.changes.create(w.Dir, "millrace.yaml", "name: "+infer.Quote(name)+"\n"); err != nil {
			return err
		}
	}
	added := slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return t.declared != nil })
	var err error
	if file := w.findYAML(w.folder(), "dataset"); file == "" {
		err = w.changes.create(w.Dir, path.Join(w.folder(), "dataset.yaml"), datasetYAML(added))
	} else if len(added) > 0 {
		err = w.changes.edit(w.Dir, file, func(text string) (string, error) { return addTables(file, text, added) })
	}
	if err != nil {
		return err
	}
	return w.changes.create(w.Dir, path.Join(w.folder(), source+".yaml"), sourceYAML(w.Origin, found, tables))
}

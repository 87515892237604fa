// Package explore answers questions about records and entities from the embedded indexes alone, and so never waits
// for the warehouse. It also decides what the public may see.
package explore

import (
	"errors"
	"fmt"
	"sync"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/publish/embedded"
)

var (
	// ErrNotFound is also what the public is told of anything that it may not see.
	ErrNotFound = errors.New("not found")
	// ErrElsewhere means that an index is kept in Elasticsearch or OpenSearch.
	ErrElsewhere = errors.New("it is sent to a search server, and cannot be explored here: query it there, or remove its `to`")
)

// Explorer keeps indexes open between requests and across edits of the project.
// The zero value is ready, and safe for concurrent use.
type Explorer struct{ readers sync.Map }

// Close lets go of the files.
func (e *Explorer) Close() {
	for _, reader := range e.readers.Range {
		reader.(*embedded.Reader).Close()
	}
}

func (e *Explorer) reader(dir string) *embedded.Reader {
	reader, known := e.readers.Load(dir)
	if !known {
		reader, _ = e.readers.LoadOrStore(dir, embedded.NewReader(dir))
	}
	return reader.(*embedded.Reader)
}

// View is a project as an operator or the public sees it. It is for one request, and one goroutine.
type View struct {
	Operator bool

	explorer *Explorer
	project  *project.Project
	opened   map[string]*Index
	names    map[[2]string]string
}

// View touches no file.
func (e *Explorer) View(p *project.Project, operator bool) *View {
	return &View{Operator: operator, explorer: e, project: p, opened: map[string]*Index{}, names: map[[2]string]string{}}
}

// Index opens an index. Its error may be ErrNotFound or, for an operator, ErrElsewhere or embedded.ErrNoIndex.
func (v *View) Index(name string) (*Index, error) {
	if index := v.opened[name]; index != nil {
		return index, nil
	}
	for _, declared := range v.project.Indexes {
		if declared.Name == name && (v.Operator || declared.Options.Public && declared.Options.To == nil) {
			return v.open(declared)
		}
	}
	return nil, fmt.Errorf("index %q: %w", name, ErrNotFound)
}

func (v *View) open(declared *project.Index) (*Index, error) {
	if declared.Options.To != nil {
		return nil, fmt.Errorf("index %q: %w", declared.Name, ErrElsewhere)
	}
	reader := v.explorer.reader(embedded.Dir(v.project.StateDir(), declared.Name))
	layout, err := reader.Layout()
	// An edit that opens an index often narrows it too, and what is on disk is from before the edit.
	if !v.Operator && (errors.Is(err, embedded.ErrNoIndex) || err == nil && layout.Public != declared.Options.PublicDigest()) {
		err = ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("index %q: %w", declared.Name, err)
	}
	v.opened[declared.Name] = newIndex(declared, reader, layout, !v.Operator)
	return v.opened[declared.Name], nil
}

// Indexes opens all that can be explored.
func (v *View) Indexes() (indexes []*Index, _ error) {
	for _, declared := range v.project.Indexes {
		switch index, err := v.Index(declared.Name); {
		case err == nil:
			indexes = append(indexes, index)
		case !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrElsewhere) && !errors.Is(err, embedded.ErrNoIndex):
			return nil, err
		}
	}
	return indexes, nil
}

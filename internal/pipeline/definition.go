package pipeline

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/project"
)

// definition is a mapping with its ID. The zero value is that of a deleted source.
type definition struct {
	project.Definition
	id string
	// text is a project.Stored, and so holds no variable's value.
	text []byte
	// reading is the same for definitions that give the same rows. See readingID.
	reading string
}

func (d *dataset) declaredDefinition(name string) (definition, error) {
	source := d.source(name)
	if source == nil {
		return definition{}, nil
	}
	text, err := source.Stored()
	if err != nil {
		return definition{}, err
	}
	var stored project.Stored
	err = json.Unmarshal(text, &stored)
	return definition{source.Definition, archive.DefinitionID(text), text, readingID(stored)}, err
}

// readingID leaves out the tables that a source has no part in, so that an edit of those does not have it read again.
func readingID(stored project.Stored) string {
	stored.Dataset = stored.Dataset.Families(func(root string) bool { return fills(stored.Definition, root) })
	text, _ := json.Marshal(stored) // It was decoded from JSON.
	return archive.DefinitionID(text)
}

func fills(def project.Definition, table string) bool {
	return slices.ContainsFunc(def.Feeds, func(feed project.Feed) bool {
		_, mapped := feed.Mapping.Tables.Get(table)
		return mapped
	})
}

// mustReread reports whether an edit keeps the rows that a source has from being those that its documents give.
func (d *dataset) mustReread(ctx context.Context, t *target) (bool, error) {
	applied := t.standing.Definition
	if len(t.standing.Loads) == 0 || applied == t.definition.id {
		return false, nil
	} else if applied == "" {
		return true, nil
	}
	var stored project.Stored
	err := d.Archive.Definition(ctx, applied, &stored)
	return readingID(stored) != t.definition.reading, err
}

// storedDefinition needs the mapping's variables to be as they were. Only a rebuild takes new values,
// and only for the sources whose edits it goes on to record.
func (d *dataset) storedDefinition(ctx context.Context, id string) (definition, error) {
	var text json.RawMessage
	if err := d.Archive.Definition(ctx, id, &text); err != nil {
		return definition{}, err
	}
	var stored project.Stored
	err := json.Unmarshal(text, &stored)
	if err == nil && len(stored.Variables) > 0 && d.takesNewValues && slices.Contains(d.selected, stored.Source) {
		text, err = stored.WithPresentValues()
	}
	if err != nil {
		return definition{}, err
	}
	return d.openDefinition(text)
}

func (p *Pipeline) openDefinition(text []byte) (definition, error) {
	var stored project.Stored
	if err := json.Unmarshal(text, &stored); err != nil {
		return definition{}, err
	}
	opened, err := stored.Open(p.Project.Secrets)
	return definition{opened, archive.DefinitionID(text), text, readingID(stored)}, err
}

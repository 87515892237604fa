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
}

func (d *dataset) declaredDefinition(name string) (definition, error) {
	source := d.source(name)
	if source == nil {
		return definition{}, nil
	}
	text, err := source.Stored()
	return definition{source.Definition, archive.DefinitionID(text), text}, err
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
	return definition{opened, archive.DefinitionID(text), text}, err
}

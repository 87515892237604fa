package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/publish/embedded"
)

// Entity is one organization or person. For the public it has only the spellings that occur in public indexes,
// is named by one of those, and has no reasons or counts, which may tell of the others.
type Entity struct {
	// Entity is the name of the file in entities/.
	Entity string `json:"entity"`
	ID     string `json:"id"`
	Name   string `json:"name"`
	// Spellings has the most used first.
	Spellings []Spelling `json:"spellings"`
}

// Spelling is a name as a source has it, and why it is the entity's.
type Spelling struct {
	Name     string `json:"name"`
	Reason   string `json:"reason,omitempty"`
	Mentions int64  `json:"mentions,omitempty"`
}

// Entity finds an entity, or returns ErrNotFound. For an ID that was merged away it gives the successor.
func (v *View) Entity(ctx context.Context, entity, id string) (*Entity, error) {
	document, err := v.lookUp(ctx, entity, id)
	if err != nil {
		return nil, err
	}
	return v.readEntity(entity, document, false)
}

// Name is an entity's name, or "" if it is not to be found.
func (v *View) Name(ctx context.Context, entity, id string) (string, error) {
	key := [2]string{entity, id}
	if name, known := v.names[key]; known {
		return name, nil
	}
	found := &Entity{}
	document, err := v.lookUp(ctx, entity, id)
	if err == nil {
		found, err = v.readEntity(entity, document, true)
	}
	if errors.Is(err, ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	v.names[key] = found.Name
	return found.Name, nil
}

// FindEntities returns, of each kind, up to limit whose spellings have the words, the best first.
func (v *View) FindEntities(ctx context.Context, text string, limit int) (all []*Entity, _ error) {
	for _, e := range v.project.Entities {
		if seen, err := v.sees(e.Name); err != nil {
			return nil, err
		} else if !seen {
			continue
		}
		found, err := v.find(ctx, e.Name, text, limit)
		if err != nil && !errors.Is(err, embedded.ErrNoIndex) {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// find pages on, in growing steps, while the public may see too few of the matches.
func (v *View) find(ctx context.Context, entity, text string, limit int) (found []*Entity, _ error) {
	for q := (embedded.Query{Text: text, Limit: limit}); q.Limit > 0; {
		results, err := v.directory(entity).Search(ctx, q)
		if err != nil {
			return nil, err
		}
		for _, hit := range results.Hits {
			e, err := v.readEntity(entity, hit.Document, false)
			if errors.Is(err, ErrNotFound) || err == nil && !v.Operator && !e.has(text) {
				continue
			} else if err != nil {
				return nil, err
			}
			if found = append(found, e); len(found) == limit {
				return found, nil
			}
		}
		q.Offset += q.Limit
		q.Limit = min(10*q.Limit, min(results.Total, embedded.MaxWindow)-q.Offset)
	}
	return found, nil
}

func (e *Entity) has(text string) bool {
	names := make([]string, len(e.Spellings))
	for i, spelling := range e.Spellings {
		names[i] = spelling.Name
	}
	return embedded.Matches(text, names)
}

// sees reports whether any of an entity's IDs could be shown.
func (v *View) sees(entity string) (bool, error) {
	if v.Operator {
		_, err := v.project.Entity(entity)
		return err == nil, nil
	}
	indexes, err := v.Indexes()
	return slices.ContainsFunc(indexes, func(x *Index) bool {
		return slices.ContainsFunc(x.Roles, func(role Role) bool { return role.Entity == entity })
	}), err
}

func (v *View) directory(entity string) *embedded.Reader {
	return v.explorer.reader(directoryDir(v.project.StateDir(), entity))
}

func (v *View) lookUp(ctx context.Context, entity, id string) ([]byte, error) {
	seen, err := v.sees(entity)
	if err != nil {
		return nil, err
	}
	if number, err := strconv.ParseUint(id, 10, 63); err != nil || !seen || strconv.FormatUint(number, 10) != id {
		return nil, errNoEntity
	}
	directory := v.directory(entity)
	document, err := directory.Get(id)
	if err == nil && document == nil {
		var results embedded.Results
		results, err = directory.Search(ctx, embedded.Query{Filters: []embedded.Filter{{Field: "merged.id", Values: []string{id}}}})
		if len(results.Hits) > 0 {
			document = results.Hits[0].Document
		}
	}
	if document == nil && (err == nil || errors.Is(err, embedded.ErrNoIndex)) {
		err = errNoEntity
	}
	return document, err
}

var errNoEntity = fmt.Errorf("entity: %w", ErrNotFound)

func (v *View) readEntity(entity string, document []byte, nameOnly bool) (*Entity, error) {
	e := &Entity{Entity: entity, ID: gjson.GetBytes(document, "id").String()}
	if v.Operator {
		if e.Name = gjson.GetBytes(document, "name").String(); nameOnly {
			return e, nil
		}
	}
	// A name has a row for each combination of its identifiers.
	places := map[string]int{}
	for _, row := range gjson.GetBytes(document, "spellings").ForEach {
		spelling := Spelling{Name: row.Get("name").String()}
		if v.Operator {
			spelling.Reason, spelling.Mentions = row.Get("reason").String(), row.Get("mentions").Int()
		} else if public, err := v.occurs(e, spelling.Name); err != nil {
			return nil, err
		} else if !public {
			continue
		}
		if at, repeated := places[spelling.Name]; repeated {
			e.Spellings[at].Mentions += spelling.Mentions
			continue
		}
		places[spelling.Name], e.Spellings = len(e.Spellings), append(e.Spellings, spelling)
		if e.Name = cmp.Or(e.Name, spelling.Name); nameOnly {
			break
		}
	}
	if len(e.Spellings) == 0 {
		return nil, errNoEntity
	}
	return e, nil
}

// occurs reports whether a document of the view's indexes names the entity by this spelling.
func (v *View) occurs(e *Entity, spelling string) (bool, error) {
	indexes, err := v.Indexes()
	for _, x := range indexes {
		for _, role := range x.Roles {
			if role.Entity != e.Entity {
				continue
			}
			if found, err := x.reader.Together(role.IDField, e.ID, role.Field, spelling); found || err != nil {
				return found, err
			}
		}
	}
	return false, err
}

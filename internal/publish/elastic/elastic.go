// Package elastic keeps an index in Elasticsearch or OpenSearch. Users search an alias, behind
// which each generation is an index of its own, marked as this project's in its mapping.
package elastic

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/publish/target"
)

const (
	// infix stands between the alias and the random end of an index's name.
	infix = "-millrace-"
	// loading ends the alias through which a new index is filled. Writing only to aliases keeps
	// the server from making an index with guessed types in the place of one that was deleted.
	loading = "-loading"
	// tidyTime bounds the dropping of an index after a failure.
	tidyTime = 5 * time.Second
)

// Index is a target.Target.
type Index struct {
	*client
	alias, project string
}

// New returns the index that valid options name. It touches no index but those that the same project made.
func New(options *Options, project string) *Index {
	_, alias := options.place()
	return &Index{client: newClient(options), alias: alias, project: project}
}

// mark is what Millrace writes in the _meta of its indexes.
type mark struct {
	Project    string `json:"project"`
	Alias      string `json:"alias"`
	Generation string `json:"generation"`
}

func (x *Index) owns(m mark) bool { return m.Project == x.project && m.Alias == x.alias }

// marks has an entry for each index that a name or a pattern stands for.
func (x *Index) marks(ctx context.Context, pattern string) (map[string]mark, error) {
	var reply map[string]struct {
		Mappings struct {
			Meta struct{ Millrace mark } `json:"_meta"`
		}
	}
	if err := x.call(ctx, http.MethodGet, pattern+"/_mapping", nil, &reply); err != nil && statusOf(err) != http.StatusNotFound {
		return nil, err
	}
	marks := map[string]mark{}
	for name, index := range reply {
		marks[name] = index.Mappings.Meta.Millrace
	}
	return marks, nil
}

// live returns the index behind the alias, or "". It fails if the name is someone else's.
func (x *Index) live(ctx context.Context) (name, generation string, err error) {
	marks, err := x.marks(ctx, x.alias)
	for index, m := range marks {
		if !x.owns(m) || index == x.alias || len(marks) > 1 {
			whose := "an index that Millrace did not put there"
			if m.Project != "" && m.Project != x.project {
				whose = fmt.Sprintf("an index of the project %q", m.Project)
			}
			return "", "", fmt.Errorf("%s/%s is %s, so it is left alone: end `to` in another name, or delete that index", x.server, x.alias, whose)
		}
		name, generation = index, m.Generation
	}
	return name, generation, err
}

// dropAbandoned deletes what killed rebuilds left, and returns the live index.
func (x *Index) dropAbandoned(ctx context.Context) (live string, err error) {
	marks, err := x.marks(ctx, x.alias+infix+"*")
	if err != nil {
		return "", err
	}
	if live, _, err = x.live(ctx); err != nil {
		return "", err
	}
	for name, m := range marks {
		// A copy that a person made has the mark too, but not a name of this form.
		if name != live && x.owns(m) && len(name) == len(x.newName()) {
			err = errors.Join(err, x.drop(ctx, name))
		}
	}
	return live, err
}

func (x *Index) newName() string { return x.alias + infix + strings.ToLower(rand.Text()[:12]) }

func (x *Index) drop(ctx context.Context, name string) error {
	if err := x.call(ctx, http.MethodDelete, name, nil, nil); statusOf(err) != http.StatusNotFound {
		return err
	}
	return nil
}

// Generation implements target.Target.
func (x *Index) Generation(ctx context.Context) (string, error) {
	_, generation, err := x.live(ctx)
	return generation, err
}

// Create implements target.Target.
func (x *Index) Create(ctx context.Context, generation string, layout target.Layout) (target.Writer, error) {
	if _, err := x.dropAbandoned(ctx); err != nil {
		return nil, err
	}
	name := x.newName()
	request := definition(layout, mark{x.project, x.alias, generation})
	request["aliases"] = object{name + loading: object{}}
	if err := x.call(ctx, http.MethodPut, name, request, nil); err != nil {
		return nil, fmt.Errorf("creating the index: %w", err)
	}
	return &replacement{writer: newWriter(x.client, name+loading, layout), index: x, name: name}, nil
}

// Update implements target.Target.
func (x *Index) Update(ctx context.Context, layout target.Layout) (target.Writer, error) {
	live, err := x.dropAbandoned(ctx)
	if err != nil {
		return nil, err
	}
	if live == "" {
		return nil, fmt.Errorf("%s/%s has been deleted: run again to make it afresh", x.server, x.alias)
	}
	return newWriter(x.client, x.alias, layout), nil
}

// replacement fills a new index.
type replacement struct {
	*writer
	index *Index
	name  string
	// mayBeLive holds once the swap has been asked for, even if no answer came.
	mayBeLive bool
}

// Commit moves the alias and deletes the old index in one atomic request.
func (r *replacement) Commit(ctx context.Context) error {
	if err := r.writer.Commit(ctx); err != nil {
		return err
	}
	r.mayBeLive = true
	return r.retry(ctx, func() error {
		old, _, err := r.index.live(ctx)
		if err != nil || old == r.name {
			return err
		}
		actions := []object{
			{"add": object{"index": r.name, "alias": r.index.alias}},
			{"remove": object{"index": r.name, "alias": r.name + loading}},
		}
		if old != "" {
			actions = append(actions, object{"remove_index": object{"index": old}})
		}
		return r.swap(ctx, actions)
	})
}

func (r *replacement) swap(ctx context.Context, actions []object) error {
	body, err := json.Marshal(object{"actions": actions})
	if err != nil {
		return err
	}
	var reply struct{ Acknowledged bool }
	if err := r.once(ctx, http.MethodPost, "_aliases", "application/json", body, &reply); err != nil || reply.Acknowledged {
		return err
	}
	return &refusal{status: http.StatusGatewayTimeout, reason: "the move of the alias was not acknowledged"}
}

// Close reports no failure, since the next writer drops what is left.
func (r *replacement) Close() {
	if !r.mayBeLive {
		ctx, cancel := context.WithTimeout(context.Background(), tidyTime)
		defer cancel()
		_ = r.index.drop(ctx, r.name)
	}
	r.writer.Close()
}

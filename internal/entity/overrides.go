package entity

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/export"
	"github.com/millrace/millrace/internal/filelock"
	"github.com/millrace/millrace/internal/infer"
)

// OverridesSuffix follows an entity's name in the name of its file of overrides.
const OverridesSuffix = ".overrides"

// Override is a person's decision about some spellings.
type Override struct {
	At    config.Pos `json:"-"`
	Merge []string   `json:"merge" doc:"Spellings that name one thing."`
	Split []string   `json:"split" doc:"Spellings of which no two name the same thing."`
	Note  string     `json:"note" doc:"Why, for whoever reads the file."`
}

// Overrides is entities/<name>.overrides.yaml.
type Overrides []Override

func foldAll(texts []string) []string {
	folded := make([]string, len(texts))
	for i, text := range texts {
		folded[i] = match.Plain(text)
	}
	slices.Sort(folded)
	return slices.Compact(folded)
}

func (o Override) spellings() []string { return foldAll(slices.Concat(o.Merge, o.Split)) }

// Validate checks the override by itself.
func (o Override) Validate() error {
	if (len(o.Merge) == 0) == (len(o.Split) == 0) {
		return errors.New("an override has either `merge` or `split`: start each with a dash")
	}
	if spellings := o.spellings(); len(spellings) < 2 || spellings[0] == "" {
		return errors.New("an override lists two or more spellings, which differ by more than case and spacing")
	}
	return nil
}

// standing leaves out each override that a later one of the same spellings replaces.
func (all Overrides) standing() (standing Overrides) {
	seen := map[string]bool{}
	for _, override := range slices.Backward(all) {
		if key := strings.Join(override.spellings(), "\n"); !seen[key] {
			seen[key], standing = true, append(standing, override)
		}
	}
	slices.Reverse(standing)
	return standing
}

// checkAgreement finds a split of spellings that merges join, however indirectly.
func (all Overrides) checkAgreement() error {
	mergedInto := map[string]string{}
	root := func(spelling string) string {
		for mergedInto[spelling] != "" {
			spelling = mergedInto[spelling]
		}
		return spelling
	}
	standing := all.standing()
	for _, override := range standing {
		for _, spelling := range override.Merge {
			if first, other := root(match.Plain(override.Merge[0])), root(match.Plain(spelling)); first != other {
				mergedInto[other] = first
			}
		}
	}
	for _, override := range standing {
		met := map[string]string{}
		for _, spelling := range override.Split {
			group := root(match.Plain(spelling))
			if other, ok := met[group]; ok && match.Plain(other) != match.Plain(spelling) {
				return override.At.Errorf("this splits %q from %q, which other overrides merge: remove one of them", other, spelling)
			}
			met[group] = spelling
		}
	}
	return nil
}

// ParseOverrides decodes and checks a file of overrides, whose path is relative to the project.
func ParseOverrides(file string, data []byte) (all Overrides, err error) {
	node, err := config.Parse(file, data)
	if err != nil || node.IsNull() || node.IsMap() && len(node.Keys()) == 0 {
		return nil, err
	}
	if err := node.Decode(&all, config.Env{}); err != nil {
		return nil, err
	}
	return all, all.checkAgreement()
}

func (e *Entity) overridesPath() string {
	return cmp.Or(e.OverridesFile, path.Join("entities", e.Name+OverridesSuffix+".yaml"))
}

// WithPresentOverrides returns the entity with its overrides as they now stand in the project at dir, so that a long
// run does not undo what was decided since it began. If they cannot be read, it keeps those that were loaded.
func (e *Entity) WithPresentOverrides(dir string) *Entity {
	data, err := os.ReadFile(filepath.Join(dir, e.overridesPath()))
	if err != nil {
		return e
	}
	present := *e
	if present.Overrides, err = ParseOverrides(e.overridesPath(), data); err != nil {
		return e
	}
	return &present
}

// AddOverride appends to the entity's file of overrides in the project at dir, keeping what people have written there.
// It refuses one that contradicts the others. The override applies once the project is loaded and run again.
func (e *Entity) AddOverride(ctx context.Context, dir string, override Override) error {
	if err := override.Validate(); err != nil {
		return config.Errorf("%v", err)
	}
	release, err := filelock.Acquire(ctx, filepath.Join(dir, ".millrace", "locks", "overrides"), nil)
	if err != nil {
		return err
	}
	defer release()
	file := e.overridesPath()
	data, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	verb := "merge"
	if len(override.Merge) == 0 {
		verb = "split"
	}
	data = fmt.Appendf(data, "- %s: %s\n", verb, infer.QuoteAll(slices.Concat(override.Merge, override.Split)))
	if override.Note != "" {
		data = fmt.Appendf(data, "  note: %s\n", infer.Quote(override.Note))
	}
	if _, err := ParseOverrides(file, data); err != nil {
		return err
	}
	return export.ToFile(filepath.Join(dir, file), func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

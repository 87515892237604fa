package build

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
)

// definitions finds the macros, variables and environment values that a node may use. It goes by the
// words in their texts, because rendering can query the warehouse and differ from one run to the next.
type definitions struct {
	byWord map[string][]*definition
	vars   string
}

type definition struct {
	digest string
	words  []string
}

var (
	// A dispatched macro is called without its prefix, and a generic test without test_.
	macroName   = regexp.MustCompile(`\{%[-+]?\s*(?:macro|test)\s+(\w+)`)
	macroPrefix = regexp.MustCompile(`^(\w+?__)?(test_)?`)
	computedVar = regexp.MustCompile(`\bvar\(\s*([^'"\s]|['"][^'"]*['"]\s*[~+%.])`)
)

func newDefinitions(project *model.Project) *definitions {
	d := &definitions{byWord: map[string][]*definition{}, vars: jinja.String(project.Vars)}
	for _, file := range project.MacroFiles {
		starts := macroName.FindAllStringSubmatchIndex(file.Text, -1)
		for i, start := range starts {
			end := len(file.Text)
			if i+1 < len(starts) {
				end = starts[i+1][0]
			}
			name, macro := file.Text[start[2]:start[3]], d.define(file.Text[start[0]:end])
			for _, word := range []string{name, macroPrefix.ReplaceAllString(name, "")} {
				d.byWord[word] = append(d.byWord[word], macro)
			}
		}
	}
	d.addVars(project.Vars)
	return d
}

// addVars descends into maps, since variables may stand under a package's name.
func (d *definitions) addVars(vars *jinja.Dict) {
	for _, key := range vars.Keys() {
		value, _ := vars.Get(key)
		for _, word := range wordsOf(jinja.String(key)) {
			d.byWord[word] = append(d.byWord[word], d.define(jinja.String(key)+"="+jinja.String(value)))
		}
		if nested, ok := value.(*jinja.Dict); ok {
			d.addVars(nested)
		}
	}
}

func (d *definitions) define(text string) *definition {
	words := wordsOf(text)
	if computedVar.MatchString(text) {
		text += d.vars
	}
	return &definition{digest: digest(text), words: words}
}

// digest changes whenever anything does that decides the node's SQL or its comments.
func (d *definitions) digest(node *model.Node) string {
	text := fmt.Sprintln(node.Text, node.Relation, node.Description, jinja.String(node.Config.All))
	for _, c := range node.Columns {
		text += fmt.Sprintln(c.Name, c.Type, c.Description)
	}
	for _, c := range node.Constraints {
		text += fmt.Sprintln(c.Type, c.Expression, c.Columns)
	}
	for _, hook := range slices.Concat(node.Config.PreHooks, node.Config.PostHooks) {
		text += hook.Value + "\n"
	}
	if node.Generic != nil {
		text += node.Generic.Name + " " + jinja.String(node.Generic.Args)
	}
	var parts []string
	words := map[string]bool{}
	var visit func(*definition)
	visit = func(def *definition) {
		parts = append(parts, def.digest)
		for _, word := range def.words {
			if !words[word] {
				words[word] = true
				for _, used := range d.byWord[word] {
					visit(used)
				}
			}
		}
	}
	visit(d.define(text))
	if words["env_var"] {
		for _, word := range slices.Sorted(maps.Keys(words)) {
			if value, set := os.LookupEnv(word); set && word != "_" {
				parts = append(parts, word+"="+value)
			}
		}
	}
	return digest(strings.Join(parts, "\x00"))
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool {
		return c != '_' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')
	})
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

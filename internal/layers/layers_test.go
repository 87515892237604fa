// Package layers holds the test of the direction of imports.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/millrace/millrace/"

// layers places each component, from the top down. A component is a folder in internal, or beside it, with all below
// it. Of the other components it imports only those in lower layers.
var layers = []string{
	"bench cmd",
	"cli",
	"server",
	"collect",
	"web",
	"jobs reload",
	"pipeline",
	"explore scaffold",
	"project watch",
	"entity history publish",
	"listing load",
	"catalog infer ledger quality",
	"archive export mapping model read redact",
	"fetch",
	"format stamp",
	"alert dom jinja warehouse",
	"bucket config state",
	"container delivery demo drill filelock frozen httptime process progress record schema scratch spread stall testenv timetable xpath",
	"figure",
	"clients events examples",
}

// offered are the packages below a component's top that other components may import. The rest are its internals.
var offered = strings.Fields(`
	collect/segment
	fetch/fetchers fetch/scrub
	format/charset format/convert format/formats format/table
	mapping/clean
	model/artifacts model/build model/parse model/render model/selection
	publish/assemble publish/bigquery publish/embedded publish/holdings publish/target publish/targets
	warehouse/engines
	web/api web/catalog web/dashboard web/explorer web/metrics web/page web/watches`)

// exceptions break the rules above, each for its reason.
var exceptions = map[string]string{
	"collect/collecttest format/events": "clients' tests read what they sent as a run would",
	"export format/sheet/xlsx":          "the letters of a workbook's columns",
	"fetch/api format/json":             "paging paths are written as the format's selectors are",
	"model/build format/csv":            "a seed is read as a source's CSV is",
	"project fetch/events":              "an events source's schemas go to its format",
	"scaffold fetch/files":              "load writes a source of this kind",
	"scaffold fetch/web":                "load writes a source of this kind",
}

func component(pkg string) string { return strings.Split(pkg, "/")[0] }

func depth(pkg string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), component(pkg)) })
}

// objection says why a package may not have an import, or nothing.
func objection(pkg, imported string) string {
	own, isOwn := strings.CutPrefix(imported, module)
	own = strings.TrimPrefix(own, "internal/")
	switch {
	case pkg == "events" && strings.Contains(component(imported), "."):
		return "the public client has the standard library alone"
	case !isOwn || component(own) == component(pkg) || exceptions[pkg+" "+own] != "":
		return ""
	case depth(own) <= depth(pkg):
		return "imports point down, so declare a small interface or move what is shared to a lower layer"
	case own != component(own) && !slices.Contains(offered, own):
		return "that is internal to " + component(own)
	}
	return ""
}

func TestImportsPointDown(t *testing.T) {
	root, placed := os.DirFS("../.."), map[string]bool{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "dist", "node_modules", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		pkg := strings.TrimPrefix(path.Dir(name), "internal/")
		if depth(pkg) < 0 && !placed[pkg] {
			t.Errorf("%s is in no layer: add it to layers, below all that import it", pkg)
		}
		placed[pkg] = true
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if why := objection(pkg, strings.Trim(spec.Path.Value, `"`)); why != "" {
				t.Errorf("%s imports %s: %s", name, spec.Path.Value, why)
			}
		}
		return nil
	})
	if err != nil || !placed["cli"] {
		t.Fatalf("the module's packages were not read: %v", err)
	}
}

func TestRules(t *testing.T) {
	for _, wrong := range [][2]string{
		{"load", module + "internal/pipeline"},
		{"entity", module + "internal/publish"},
		{"pipeline", module + "internal/format/csv"},
		{"events", "github.com/google/uuid"},
	} {
		if objection(wrong[0], wrong[1]) == "" {
			t.Errorf("%s may import %s", wrong[0], wrong[1])
		}
	}
}

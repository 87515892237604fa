package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/builtin"
)

// corePackage holds the macros that need no package's name before them.
const corePackage = "dbt"

// library is macros by package and name.
type library map[string]map[string]*jinja.Macro

func readLibrary(files []model.File, root string) (library, error) {
	macros := library{root: {}}
	definedIn := map[[2]string]string{}
	var problems config.Problems
	for _, file := range files {
		at, pkg := config.Pos{File: file.Path, Line: 1}, cmp.Or(file.Package, root)
		template, err := jinja.Parse(at, file.Text)
		if err != nil {
			problems.Add(at, err)
			continue
		}
		if macros[pkg] == nil {
			macros[pkg] = map[string]*jinja.Macro{}
		}
		for _, macro := range template.Macros() {
			key := [2]string{pkg, macro.Name}
			if other, taken := definedIn[key]; taken && other != file.Path {
				problems.Addf(at, "the macro %s is also defined in %s: rename one", macro.Name, other)
			}
			macros[pkg][macro.Name], definedIn[key] = macro, file.Path
		}
	}
	return macros, problems.Err()
}

// builtinPackages parses each package when it is first used.
var builtinPackages = sync.OnceValue(func() map[string]func() (library, error) {
	files := map[string][]model.File{}
	for _, file := range builtin.Files() {
		files[file.Package] = append(files[file.Package], file)
	}
	packages := map[string]func() (library, error){}
	for pkg := range files {
		packages[pkg] = sync.OnceValues(func() (library, error) { return readLibrary(files[pkg], pkg) })
	}
	return packages
})

// Macros lists those of the project and its installed packages.
func (r *Renderer) Macros() (all []model.Macro) {
	for _, pkg := range slices.Sorted(maps.Keys(r.macros)) {
		for _, name := range slices.Sorted(maps.Keys(r.macros[pkg])) {
			all = append(all, model.Macro{Macro: r.macros[pkg][name], Package: pkg})
		}
	}
	return all
}

// HasPackage reports whether a package's macros are installed or built in.
func (r *Renderer) HasPackage(name string) bool {
	return r.macros[name] != nil || builtinPackages()[name] != nil
}

func (e *env) builtinMacros(pkg string) map[string]*jinja.Macro {
	read := builtinPackages()[pkg]
	if read == nil {
		return nil
	}
	macros, err := read()
	e.fail(err)
	return macros[pkg]
}

// packageScope is the scope of a package's macros, which see one another.
type packageScope struct {
	*env
	pkg string
}

func (s packageScope) Lookup(name string) (any, bool) {
	if value, ok := s.env.Lookup(name); ok {
		return value, true
	}
	return s.macroOf(s.pkg, name)
}

// Lookup resolves a name as dbt does: a macro of the node's package or of the
// project comes before dbt's own names.
func (e *env) Lookup(name string) (any, bool) {
	for _, pkg := range [...]string{e.packageName(), e.project.Name} {
		if macro, ok := e.userMacro(pkg, name); ok {
			return macro, true
		}
	}
	if value, ok := e.macroOf(corePackage, name); ok {
		return value, true
	}
	if e.HasPackage(name) {
		return e.namespace(name), true
	}
	return nil, false
}

func (e *env) userMacro(pkg, name string) (any, bool) {
	if macro := e.macros[pkg][name]; macro != nil {
		return macro.Bind(packageScope{e, pkg}), true
	}
	return nil, false
}

// macroOf finds an installed package's macro, or else a built-in one.
func (e *env) macroOf(pkg, name string) (any, bool) {
	if macro, ok := e.userMacro(pkg, name); ok {
		return macro, true
	}
	value, ok := e.builtinMacro(pkg, name)
	if !ok {
		// An override may call the version that it replaces.
		if prefix, plain, dispatched := strings.Cut(name, "__"); dispatched && slices.Contains(e.prefixes(), prefix+"__") {
			return e.builtinMacro(pkg, plain)
		}
		return nil, false
	}
	// Built-in macros are not split by engine, but a project overrides them as if they were.
	for _, prefix := range e.prefixes()[:2] {
		if macro, ok := e.userMacro(e.project.Name, prefix+name); ok {
			return macro, true
		}
	}
	return value, true
}

func (e *env) builtinMacro(pkg, name string) (any, bool) {
	if pkg == corePackage {
		if value, ok := e.global(name); ok {
			return value, true
		}
	}
	if macro := e.builtinMacros(pkg)[name]; macro != nil {
		return macro.Bind(packageScope{e, pkg}), true
	}
	return nil, false
}

func (e *env) namespace(pkg string) attributes {
	return func(name string) (any, bool) {
		if value, ok := e.macroOf(pkg, name); ok {
			return value, true
		}
		if e.macros[pkg] != nil {
			return nil, false
		}
		if successor := e.successorOf(pkg, name); successor != "" {
			e.fail(e.placeOf(name).Errorf("%s.%s was removed in dbt_utils 1.0: write %s", pkg, name, successor))
		}
		return e.refuse(pkg + "." + name)
	}
}

// successorOf names what took the place of a macro at which dbt itself now stops.
func (e *env) successorOf(pkg, name string) string {
	switch {
	case pkg != "dbt_utils":
	case name == "surrogate_key":
		return "dbt_utils.generate_surrogate_key([…]), and to keep the old keys set the variable surrogate_key_treat_nulls_as_empty_strings to true"
	case e.builtinMacros(corePackage)[name] != nil:
		return corePackage + "." + name
	}
	return ""
}

// prefixes are those of a macro's versions, best first. DuckDB accepts most of what is written for PostgreSQL.
func (e *env) prefixes() []string {
	if e.project.Engine == "postgres" {
		return []string{"postgres__", "default__"}
	}
	return []string{"duckdb__", "default__", "postgres__"}
}

func (e *env) dispatch(v []any) (any, error) {
	name, namespace := jinja.String(v[0]), orEmpty(v[1])
	packages := e.project.Dispatch[namespace]
	if packages == nil {
		packages = []string{e.project.Name, namespace}
	}
	if namespace == "" {
		packages = []string{e.packageName(), e.project.Name, corePackage}
	}
	for _, pkg := range packages {
		for _, prefix := range e.prefixes() {
			if macro, ok := e.userMacro(pkg, prefix+name); ok {
				return macro, nil
			}
		}
	}
	for _, prefix := range append(e.prefixes(), "") {
		if macro, ok := e.builtinMacro(cmp.Or(namespace, corePackage), prefix+name); ok {
			return macro, nil
		}
	}
	return nil, fmt.Errorf("adapter.dispatch finds neither %s__%s nor default__%[2]s in %s",
		e.project.Engine, name, strings.Join(slices.Compact(slices.Clone(packages)), ", "))
}

// testMacro finds a generic test, whose name may start with its package.
func (e *env) testMacro(name string) (any, error) {
	pkg, plain, qualified := strings.Cut(name, ".")
	packages := []string{pkg}
	if !qualified {
		// As in dbt, an installed package's tests may go without its name.
		plain = name
		packages = append([]string{e.packageName(), e.project.Name, corePackage}, slices.Sorted(maps.Keys(e.macros))...)
	}
	for _, pkg := range packages {
		if macro, ok := e.macroOf(pkg, "test_"+plain); ok {
			return macro, nil
		}
	}
	if qualified && e.macros[pkg] == nil {
		return nil, e.at().Errorf("the test %s is not built in: install its package in dbt_packages, or define it in tests/generic", name)
	}
	var known []string
	for _, pkg := range packages {
		for _, macros := range [...]map[string]*jinja.Macro{e.macros[pkg], e.builtinMacros(pkg)} {
			for macro := range macros {
				if test, ok := strings.CutPrefix(macro, "test_"); ok {
					known = append(known, test)
				}
			}
		}
	}
	slices.Sort(known)
	return nil, e.at().Errorf("unknown test %q: %s", name, config.Hint(plain, slices.Compact(known)))
}

package parse

import (
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/schema"
)

var describedKinds = map[string]model.Kind{
	"models": model.Model, "seeds": model.Seed, "snapshots": model.Snapshot, "analyses": model.Analysis,
	"data_tests": model.Test, "tests": model.Test,
}

// readProperties applies the YAML files that stand beside the nodes.
func (l *loader) readProperties() {
	byName := map[string][]*draft{}
	for _, d := range l.drafts {
		byName[d.Name] = append(byName[d.Name], d)
	}
	sources := l.draftDatasets()
	l.project.Macros = l.renderer.Macros()
	for _, f := range l.files {
		for _, key := range f.yaml.Keys() {
			switch at := f.yaml.Get(key).At; key {
			case "version", "anchors", "groups":
			case "macros":
				l.named(f.yaml, key, func(name string, item *config.Node) { l.describeMacro(f, name, item) })
			case "sources":
				l.named(f.yaml, key, func(name string, item *config.Node) { l.readSource(f, name, item, sources) })
			case "exposures":
				l.named(f.yaml, key, func(name string, item *config.Node) { l.readExposure(f, name, item) })
			case "unit_tests":
				l.notef(at, "unit_tests are not run")
			case "semantic_models", "metrics", "saved_queries", "functions":
				l.notef(at, "%s are left out: no table depends on them", key)
			default:
				if describedKinds[key] == "" {
					l.notef(at, "the key %q has no effect here: %s", key, config.Hint(key, []string{"models", "sources", "seeds", "snapshots", "exposures"}))
					continue
				}
				l.named(f.yaml, key, func(name string, item *config.Node) { l.describeNamed(f, describedKinds[key], name, item, byName) })
			}
		}
	}
}

func (l *loader) describeNamed(f *file, kind model.Kind, name string, item *config.Node, byName map[string][]*draft) {
	// dbt lets a seed or a snapshot be described under models.
	matches := slices.DeleteFunc(slices.Clone(byName[name]), func(d *draft) bool { return d.Kind != kind && (!referable(kind) || !referable(d.Kind)) })
	if own := slices.DeleteFunc(slices.Clone(matches), func(d *draft) bool { return d.pkg != f.pkg }); len(own) > 0 {
		matches = own
	}
	if versions := item.Get("versions"); len(versions.Items()) > 0 {
		l.fail(versions.At, unsupported(versions.At, "a model with versions"))
	} else if len(matches) == 0 {
		l.notef(item.At, "there is no %s named %s, so its description and tests are left out: %s", kind, name, config.Hint(name, slices.Sorted(maps.Keys(byName))))
	}
	l.noteUnknown(item, "name", "description", "columns", "config", "tests", "data_tests", "meta", "docs", "access", "group",
		"constraints", "deprecation_date", "time_spine", "relation", "versions", "latest_version")
	for _, d := range matches {
		d.declared = l.declaredIn(item, "meta", "docs", "access", "group")
		l.describe(f, d, item)
	}
}

func (l *loader) describeMacro(f *file, name string, item *config.Node) {
	if i := slices.IndexFunc(l.project.Macros, func(m model.Macro) bool { return m.Name == name && m.Package == f.pkg.name }); i >= 0 {
		l.project.Macros[i].Description = l.text(item, "description")
	}
}

func referable(kind model.Kind) bool {
	return kind == model.Model || kind == model.Seed || kind == model.Snapshot
}

// describe gives a node its description, its columns and their tests.
func (l *loader) describe(f *file, d *draft, item *config.Node) {
	if d.Properties != "" {
		l.failf(item.At, "%s is already described in %s: keep one description", d.Name, d.Properties)
		return
	}
	d.Properties = f.path
	if description := l.text(item, "description"); description != "" {
		d.Description = description
	}
	l.draftTestsIn(item, subject{file: f, node: d})
	l.readConstraints(d, item)
	places := map[string]int{}
	for i, column := range d.Columns {
		places[column.Name] = i
	}
	l.named(item, "columns", func(name string, n *config.Node) {
		l.noteUnknown(n, "name", "description", "data_type", "tests", "data_tests", "config", "meta", "tags", "quote", "constraints", "granularity", "policy_tags")
		if _, known := places[name]; !known {
			places[name] = len(d.Columns)
			d.Columns = append(d.Columns, model.Column{Name: name, Type: l.text(n, "data_type")})
		}
		column, own := &d.Columns[places[name]], settings(l.declaredIn(n, "meta", "tags"))
		if description := l.text(n, "description"); description != "" {
			column.Description = description
		}
		column.Tags, column.Meta = textsOf(own.get("tags")), overlay(own.get("meta"))
		quoted, _ := truth(l.value(n.Get("quote")))
		l.draftTestsIn(n, subject{file: f, node: d, column: name, quoted: quoted, tags: own.get("tags")})
		if quoted {
			name = schema.QuoteExactly(name)
		}
		l.readConstraints(d, n, name)
	})
}

// readExposure keeps an exposure for the manifest. What it depends on may also be a metric, which is left out.
func (l *loader) readExposure(f *file, name string, item *config.Node) {
	d := newDraft(f.pkg, "exposure", name, item.At, nil)
	if enabled, ok := truth(settings(l.declaredIn(item)).get("enabled")); ok && !enabled {
		return
	}
	for _, dependency := range l.list(item, "depends_on") {
		call, _ := dependency.Scalar()
		if !bareRelation.MatchString(call) {
			continue
		}
		found, err := l.renderer.DiscoverHook(nil, config.Text{Value: "{{ " + call + " }}", At: dependency.At})
		l.fail(dependency.At, err)
		d.addFound(found, dependency.At)
	}
	d.Config.All, _ = l.value(item.Without("depends_on")).(*jinja.Dict)
	l.exposures = append(l.exposures, d)
}

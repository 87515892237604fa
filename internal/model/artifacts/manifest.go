package artifacts

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"strings"

	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
)

// WriteManifest writes target/manifest.json in the project's folder. compiled holds SQL by node ID, and may be nil.
func WriteManifest(dir string, project *model.Project, compiled map[string]string) error {
	nodes, sources, exposures, docs := object{}, object{}, object{}, object{}
	parents, children := map[string][]string{}, map[string][]string{}
	for _, node := range project.Nodes {
		parents[node.ID], children[node.ID] = ids(node.Parents), ids(node.Children)
		if node.Kind == model.Source {
			sources[node.ID] = sourceEntry(node)
		} else {
			nodes[node.ID] = nodeEntry(node, compiled[node.ID])
		}
	}
	for _, exposure := range project.Exposures {
		entry, _ := plain(exposure.Properties).(object)
		entry["unique_id"], entry["resource_type"], entry["package_name"] = exposure.ID, "exposure", exposure.Package
		entry["fqn"], entry["path"], entry["original_file_path"] = []string{exposure.Package, exposure.Name}, withinFolder(exposure.At.File), exposure.At.File
		entry["depends_on"] = dependsOn(exposure.Parents)
		exposures[exposure.ID], parents[exposure.ID], children[exposure.ID] = entry, ids(exposure.Parents), []string{}
		for _, parent := range exposure.Parents {
			children[parent.ID] = append(children[parent.ID], exposure.ID)
		}
	}
	for name, text := range project.Docs {
		id := "doc." + project.Name + "." + name
		docs[id] = object{"unique_id": id, "name": name, "resource_type": "doc", "package_name": project.Name, "path": "", "original_file_path": "", "block_contents": text}
	}
	about := metadata("manifest/v12", "")
	about["project_name"], about["adapter_type"] = project.Name, project.Engine
	content := object{"metadata": about, "nodes": nodes, "sources": sources, "exposures": exposures, "docs": docs, "macros": macroEntries(project), "parent_map": parents, "child_map": children}
	for _, key := range []string{"metrics", "groups", "selectors", "disabled", "group_map", "saved_queries", "semantic_models", "unit_tests"} {
		content[key] = object{}
	}
	return write(dir, "manifest.json", content)
}

// macroEntries has the macros of the project and its installed packages.
func macroEntries(project *model.Project) object {
	entries := object{}
	for _, m := range project.Macros {
		id := "macro." + m.Package + "." + m.Name
		entries[id] = object{
			"unique_id": id, "name": m.Name, "resource_type": "macro", "package_name": m.Package, "path": m.At.File, "original_file_path": m.At.File,
			"macro_sql": m.Text, "depends_on": object{"macros": []string{}}, "description": m.Description, "meta": object{}, "arguments": []object{},
		}
	}
	return entries
}

func commonEntry(node *model.Node) object {
	columns := object{}
	for _, column := range node.Columns {
		columns[column.Name] = object{"name": column.Name, "description": column.Description, "data_type": orNull(column.Type), "meta": plain(column.Meta), "tags": append([]string{}, column.Tags...)}
	}
	settings, _ := plain(node.Config.All).(object)
	if settings["meta"] == nil {
		settings["meta"] = object{}
	}
	return object{
		"unique_id": node.ID, "name": node.Name, "resource_type": node.Kind, "package_name": node.Package, "fqn": node.FQN,
		"path": withinFolder(node.At.File), "original_file_path": node.At.File, "database": nil, "schema": node.Relation.Schema,
		"relation_name": node.SQL(),
		"description":   node.Description, "columns": columns, "config": settings, "meta": settings["meta"], "tags": append([]string{}, node.Config.Tags...),
	}
}

func sourceEntry(node *model.Node) object {
	entry := commonEntry(node)
	entry["source_name"], entry["identifier"], entry["source_description"], entry["loader"] = node.Table.Source, node.Relation.Name, node.Table.Description, node.Table.Loader
	entry["loaded_at_field"], entry["freshness"] = orNull(node.Table.LoadedAtField), criteria(node.Table)
	return entry
}

func nodeEntry(node *model.Node, compiled string) object {
	entry := commonEntry(node)
	sum := sha256.Sum256([]byte(strings.TrimSpace(node.Text)))
	entry["alias"], entry["raw_code"], entry["depends_on"] = node.Relation.Name, node.Text, dependsOn(node.Parents)
	entry["checksum"], entry["patch_path"] = object{"name": "sha256", "checksum": hex.EncodeToString(sum[:])}, nil
	if node.Text == "" {
		entry["checksum"] = object{"name": "none", "checksum": ""}
	}
	if node.Properties != "" {
		entry["patch_path"] = node.Package + "://" + node.Properties
	}
	if node.Kind == model.Seed {
		entry["depends_on"] = object{"macros": []string{}}
		return entry
	}
	if node.Kind == model.Analysis || node.Config.Materialized == "ephemeral" || node.Kind == model.Test && !node.Config.StoreFailures {
		entry["relation_name"] = nil
	}
	refs, sources := []object{}, [][]string{}
	for _, parent := range node.Parents {
		if parent.Kind == model.Source {
			sources = append(sources, []string{parent.Table.Source, parent.Name})
		} else {
			refs = append(refs, object{"name": parent.Name, "package": nil, "version": nil})
		}
	}
	entry["language"], entry["refs"], entry["sources"] = "sql", refs, sources
	if compiled != "" {
		entry["compiled"], entry["compiled_code"] = true, compiled
	}
	if test := node.Generic; test != nil {
		namespace, name := test.Split()
		entry["test_metadata"] = object{"name": name, "namespace": orNull(namespace), "kwargs": plain(test.Args)}
		entry["column_name"], entry["attached_node"] = orNull(test.Column), nil
		if test.Attached.Kind != model.Source {
			entry["attached_node"] = test.Attached.ID
		}
	}
	return entry
}

func dependsOn(parents []*model.Node) object {
	return object{"macros": []string{}, "nodes": ids(parents)}
}

func ids(nodes []*model.Node) []string {
	list := make([]string, len(nodes))
	for i, node := range nodes {
		list[i] = node.ID
	}
	return list
}

func withinFolder(file string) string { return file[strings.Index(file, "/")+1:] }

// plain converts a template's value for JSON. What JSON lacks, such as a relation or NaN, is written as text.
func plain(value any) any {
	switch value := value.(type) {
	case nil, bool, int64, string:
		return value
	case float64:
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			return value
		}
	case *jinja.List:
		items := make([]any, len(value.Items))
		for i, item := range value.Items {
			items[i] = plain(item)
		}
		return items
	case *jinja.Dict:
		members := object{}
		for _, key := range value.Keys() {
			member, _ := value.Get(key)
			members[jinja.String(key)] = plain(member)
		}
		return members
	}
	return jinja.String(value)
}

package project

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/alert"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/frozen"
	"github.com/millrace/millrace/internal/schema"
)

// File is millrace.yaml.
type File struct {
	Name      string         `json:"name" required:"true" doc:"The project's name."`
	Warehouse config.Text    `json:"warehouse" default:".millrace/warehouse.duckdb" doc:"A postgres:// URL, or the path of a DuckDB file. MILLRACE_WAREHOUSE replaces it."`
	Archive   config.Text    `json:"archive" default:"archive" doc:"A bucket's URL, or the path of a folder. MILLRACE_ARCHIVE replaces it."`
	Alerts    alert.Channels `json:"alerts" doc:"Where alerts are sent."`
}

// StateDir is the folder of all that can be derived again from the archive.
func (p *Project) StateDir() string { return filepath.Join(p.Dir, ".millrace") }

// Load reads and checks the project in dir. It reports every mistake that it finds, each as a *config.Error.
func Load(dir string) (*Project, error) { return LoadFrom(nil, dir) }

// LoadFrom is Load through disk, which the project's LoadModels then reads too.
func LoadFrom(disk *frozen.Files, dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := loader{env: config.Env{Dir: dir, Files: disk, Secrets: &config.Secrets{}}}
	project := &Project{Dir: dir, Secrets: l.env.Secrets, files: disk}
	files := l.yamlFiles(".")
	if file, found := files.Get("millrace"); found {
		l.settings(l.parse(file), project)
	} else if file, found := files.Get("dbt_project"); found {
		// Of dbt's settings only the name is also Millrace's.
		if node := l.parse(file); node != nil {
			l.settings(node.Without(slices.DeleteFunc(node.Keys(), func(key string) bool { return key == "name" })...), project)
		}
	} else {
		return nil, noProject(dir)
	}
	project.Datasets = l.datasets()
	project.Entities = l.entities(project)
	project.Indexes = l.indexes(project.Datasets)
	project.BigQuery = l.bigQueryTables(project.Datasets)
	l.problems.Redact(project.Secrets)
	if err := l.problems.Err(); err != nil {
		return nil, err
	}
	return project, nil
}

func noProject(dir string) error {
	for inner, outer := dir, filepath.Dir(dir); outer != inner; inner, outer = outer, filepath.Dir(outer) {
		if _, err := os.Stat(filepath.Join(outer, "millrace.yaml")); err == nil {
			return config.Errorf("there is no millrace.yaml in %s, but there is one above it: use -C %s", dir, outer)
		}
	}
	return config.Errorf(`there is no millrace.yaml in %s: name a project's folder with -C, or start one with "millrace load FILE" or by writing "name: my_project" in that file`, dir)
}

// loader goes on past a mistake. Its paths are relative to the project, with forward slashes.
type loader struct {
	env      config.Env
	problems config.Problems
	// writeKeys has the source that each key sends events to.
	writeKeys map[string]*Source
}

// list returns a folder's names in order, without the hidden ones that editors leave.
func (l *loader) list(folder string) []string {
	entries, err := l.env.Files.ReadDir(filepath.Join(l.env.Dir, folder))
	if !errors.Is(err, fs.ErrNotExist) {
		l.problems.Add(config.Pos{File: folder}, err)
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
}

// yamlFiles returns the paths of a folder's YAML files, under their names without the extension, sorted.
func (l *loader) yamlFiles(folder string) config.Map[string] {
	var files config.Map[string]
	taken := map[string]string{}
	for _, name := range l.list(folder) {
		if !isYAML(name) {
			continue
		}
		stem, file := strings.TrimSuffix(name, path.Ext(name)), path.Join(folder, name)
		if other, ok := taken[strings.ToLower(stem)]; ok {
			l.problems.Addf(config.Pos{File: file}, "%s has the same name: remove or rename one of them", other)
			continue
		}
		taken[strings.ToLower(stem)] = file
		files = append(files, config.Entry[string]{Key: stem, Value: file})
	}
	slices.SortFunc(files, func(a, b config.Entry[string]) int { return cmp.Compare(a.Key, b.Key) })
	return files
}

// parse returns nil after noting why a file cannot be read.
func (l *loader) parse(file string) *config.Node {
	var node *config.Node
	data, err := l.env.Files.ReadFile(filepath.Join(l.env.Dir, file))
	if err == nil {
		node, err = config.Parse(file, data)
	}
	l.problems.Add(config.Pos{File: file}, err)
	return node
}

func (l *loader) decode(node *config.Node, into any, env config.Env) bool {
	if node == nil {
		return false
	}
	err := node.Decode(into, env)
	l.problems.Add(node.At, err)
	return err == nil
}

func (l *loader) settings(node *config.Node, project *Project) {
	if node == nil {
		return
	}
	// A setting that the environment replaces is not read, so that its own variables may be unset.
	warehouse, archive := os.Getenv("MILLRACE_WAREHOUSE"), os.Getenv("MILLRACE_ARCHIVE")
	if warehouse != "" {
		node = node.Without("warehouse")
	}
	if archive != "" {
		node = node.Without("archive")
	}
	var file File
	env := l.env
	env.Unset = &config.Problems{}
	if !l.decode(node, &file, env) {
		return
	}
	file.Alerts.Prepare(env.Unset, &l.problems)
	project.Alerts = file.Alerts
	if warehouse != "" {
		file.Warehouse = config.Text{Value: warehouse, At: config.Pos{File: "MILLRACE_WAREHOUSE"}}
	}
	if archive != "" {
		file.Archive = config.Text{Value: archive, At: config.Pos{File: "MILLRACE_ARCHIVE"}}
	}
	project.Name = file.Name
	project.Warehouse = l.location("warehouse", file.Warehouse, "postgres", "postgresql")
	project.Archive = l.location("archive", file.Archive, "s3", "gs", "file")
}

// location returns a URL as it is, and a path made absolute.
func (l *loader) location(setting string, written config.Text, schemes ...string) string {
	scheme, _, isURL := strings.Cut(written.Value, "://")
	switch {
	case written.Value == "", isURL && !slices.Contains(schemes, scheme):
		l.problems.Addf(written.At, "%s must be a path, or a URL that starts with %s://", setting, strings.Join(schemes, ":// or "))
	case !isURL && !filepath.IsAbs(written.Value):
		return filepath.Join(l.env.Dir, written.Value)
	}
	return written.Value
}

func (l *loader) datasets() []*Dataset {
	var datasets []*Dataset
	taken := map[string]string{}
	for _, name := range l.list("datasets") {
		at := config.Pos{File: path.Join("datasets", name)}
		info, err := os.Stat(filepath.Join(l.env.Dir, at.File))
		switch {
		case err != nil:
			l.problems.Add(at, err)
		case info.IsDir():
			if files := l.yamlFiles(at.File); len(files) > 0 {
				l.checkDatasetName(at, name, taken)
				datasets = append(datasets, l.dataset(at, name, files))
			}
		case isYAML(name):
			l.problems.Addf(at, "move this file into its dataset's folder, datasets/<dataset>/")
		}
	}
	return datasets
}

func (l *loader) checkDatasetName(at config.Pos, name string, taken map[string]string) {
	identifier := schema.Identifier(name)
	reserved := []string{"models", "entities", "information_schema", "temp", "system", "warehouse"}
	switch {
	case slices.Contains(reserved, identifier), strings.HasPrefix(identifier, "pg_"), strings.HasPrefix(name, "_"):
		l.problems.Addf(at, "the name %q is reserved in the warehouse: rename the folder", name)
	case strings.Contains(name, "."):
		l.problems.Addf(at, "a dataset's name cannot hold a dot: rename the folder")
	case taken[identifier] != "":
		l.problems.Addf(at, "%q and %q are one name in the warehouse: rename one folder", taken[identifier], name)
	}
	taken[identifier] = name
}

func (l *loader) dataset(at config.Pos, name string, files config.Map[string]) *Dataset {
	dataset := &Dataset{Schema: schema.Dataset{Name: name}}
	before := l.problems.Len()
	if file, found := files.Get("dataset"); !found {
		l.problems.Addf(at, "there is no dataset.yaml to declare the tables that its sources fill")
	} else if l.decode(l.parse(file), &dataset.File, l.env) {
		dataset.Schema.Tables = dataset.File.tables(&l.problems)
	}
	sound := l.problems.Len() == before
	for _, file := range files {
		if file.Key != "dataset" {
			dataset.Sources = append(dataset.Sources, l.source(dataset.Schema, sound, file.Key, file.Value))
		}
	}
	return dataset
}

package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format/convert"
)

// folderURL is where the folder's files seem to be. A $ref that climbs out of it finds nothing.
const folderURL = "file:///schemas/"

var fileName = regexp.MustCompile(`(?is)^(.+?)(?:\.v(\d.*?))?(?:\.schema)?\.json$`)

type rule struct {
	*jsonschema.Schema
	file     string
	shortcut *shortcut
}

// schemas has the rules by verb, and then by version. The version of VERB.json is empty.
type schemas map[string]map[string]*rule

// find returns no rule, and no error, for a verb that has no schemas.
func (s schemas) find(verbName, given []byte) (*rule, error) {
	versions := s[string(verbName)]
	if versions == nil {
		return nil, nil
	}
	number := bytes.TrimLeft(given, "vV")
	for _, found := range [...]*rule{versions[string(number)], versions[""]} {
		if found != nil {
			return found, nil
		}
	}
	if first := versions["1"]; first != nil && len(given) == 0 {
		return first, nil
	}
	return nil, flaw(version, given, "has no schema, though other versions of its verb do: add one, or "+string(verbName)+".json for all others")
}

func compileSchemas(folder config.Folder) (schemas, error) {
	var problems config.Problems
	place := func(file config.File) config.Pos { return config.Pos{File: path.Join(folder.Path, file.Path)} }
	files := &shelf{documents: map[string]any{}, folders: []alias{{folderURL, "."}}, ids: map[string]string{}}
	for _, file := range folder.Files {
		problems.Add(place(file), files.add(file, place(file)))
	}
	if problems.Len() > 0 {
		return nil, problems.Err()
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(files)
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	all := schemas{}
	for _, file := range folder.Files {
		compiled, err := compiler.Compile(folderURL + (&url.URL{Path: file.Path}).EscapedPath())
		if err != nil {
			problems.Addf(place(file), "%s", describeMistake(err))
			continue
		}
		parts := fileName.FindStringSubmatch(string(convert.Normalize([]byte(file.Path))))
		name, number := parts[1], parts[2]
		if all[name] == nil {
			all[name] = map[string]*rule{}
		} else if other := all[name][number]; other != nil {
			problems.Addf(place(file), "%s is for the same events: keep one of them", other.file)
		}
		all[name][number] = &rule{compiled, file.Path, shortcuts{}.of(compiled)}
	}
	return all, problems.Err()
}

func describeMistake(err error) string {
	text := err.Error()
	if missing, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		text = "it refers to " + missing.URL + ", " + missing.Err.Error()
	} else if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			for len(cause.Causes) > 0 {
				cause = cause.Causes[0]
			}
			text = strings.TrimSuffix(invalid.URL, "#") + " is not a valid JSON Schema " + cause.Error()
		}
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(text, folderURL, "")), " ")
}

// shelf is the compiler's only loader, so that a $ref reaches neither the network nor the disk.
type shelf struct {
	// documents are by path, and ids gives the path for an $id.
	documents map[string]any
	ids       map[string]string
	folders   []alias
}

// alias is an address of a folder. A relative $ref starts from its schema's $id, and means the file beside it.
type alias struct{ prefix, dir string }

func (s *shelf) add(file config.File, at config.Pos) error {
	text := bytes.TrimPrefix(file.Content, []byte("\uFEFF"))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at.Line = 1 + bytes.Count(text[:min(len(text), int(syntax.Offset))], []byte("\n"))
		}
		return at.Errorf("the schema is not valid JSON: %v", err)
	}
	s.documents[file.Path] = document
	keywords, _ := document.(map[string]any)
	if address, ok := keywords["$id"].(string); ok {
		prefix, _ := path.Split(address)
		s.ids[strings.TrimSuffix(address, "#")] = file.Path
		s.folders = append(s.folders, alias{prefix, path.Dir(file.Path)})
	}
	return nil
}

// Load implements jsonschema.URLLoader.
func (s *shelf) Load(address string) (any, error) {
	if file, ok := s.ids[address]; ok {
		return s.documents[file], nil
	}
	for _, folder := range s.folders {
		rest, within := strings.CutPrefix(address, folder.prefix)
		name, err := url.PathUnescape(rest)
		if document, ok := s.documents[path.Join(folder.dir, name)]; ok && within && err == nil {
			return document, nil
		}
	}
	return nil, errors.New("which is not among the folder's JSON files: put a copy there, since nothing else is read")
}

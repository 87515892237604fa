package frozen

import (
	"encoding/json"
	"io/fs"
)

// copied is the stored form of Files. What could not be read is left out.
type copied struct {
	Files   map[string][]byte  `json:"files"`
	Folders map[string][]entry `json:"folders"`
}

type entry struct {
	Base string      `json:"name"`
	Mode fs.FileMode `json:"type"`
}

func (e entry) Name() string             { return e.Base }
func (e entry) IsDir() bool              { return e.Mode.IsDir() }
func (e entry) Type() fs.FileMode        { return e.Mode }
func (entry) Info() (fs.FileInfo, error) { return nil, fs.ErrNotExist }

// Copy is all that has been read so far, for Restore.
func (f *Files) Copy() []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := copied{map[string][]byte{}, map[string][]entry{}}
	for path, file := range f.files {
		if file.err == nil {
			c.Files[path] = file.data
		}
	}
	for path, folder := range f.folders {
		c.Folders[path] = nil
		for _, e := range folder.entries {
			c.Folders[path] = append(c.Folders[path], entry{e.Name(), e.Type()})
		}
	}
	encoded, _ := json.Marshal(c) // It is plain data.
	return encoded
}

// Restore returns Files that answer as the copied ones did. Outdated means nothing for them.
func Restore(encoded []byte) (*Files, error) {
	var c copied
	err := json.Unmarshal(encoded, &c)
	f := &Files{files: map[string]file{}, folders: map[string]folder{}}
	for path, data := range c.Files {
		f.files[path] = file{data: data}
	}
	for path, entries := range c.Folders {
		var restored folder
		for _, e := range entries {
			restored.entries = append(restored.entries, e)
		}
		f.folders[path] = restored
	}
	return f, err
}

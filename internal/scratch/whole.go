package scratch

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Unnamed returns a temporary file that has no name, and so cannot outlive a kill. An empty dir is the system's.
func Unnamed(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "scratch-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Replace writes a file in one step, so that no reader sees half of it and no crash or full disk leaves that.
func Replace(path string, mode fs.FileMode, write func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	out := bufio.NewWriter(draft)
	if err := cmp.Or(write(out), out.Flush(), draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

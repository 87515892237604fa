package scaffold

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/scratch"
)

// changes writes files, and remembers how to take each step back.
type changes struct {
	files []string
	undos []func() error
}

func (c *changes) undo() (err error) {
	for _, undo := range slices.Backward(c.undos) {
		err = errors.Join(err, undo())
	}
	return err
}

func (c *changes) removeOnUndo(path string) {
	c.undos = append(c.undos, func() error {
		_ = os.Remove(path) // a folder that someone else has filled meanwhile stays
		return nil
	})
}

func (c *changes) makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := c.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	c.removeOnUndo(path)
	return os.MkdirAll(path, 0o755)
}

// create fails if the file exists.
func (c *changes) create(dir, name, text string) error {
	path := filepath.Join(dir, name)
	if err := c.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	c.removeOnUndo(path)
	c.files = append(c.files, name)
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (c *changes) edit(dir, name string, change func(string) (string, error)) error {
	path, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	after, err := change(string(before))
	if err != nil {
		return err
	}
	if err := replace(path, []byte(after)); err != nil {
		return err
	}
	c.files = append(c.files, name)
	c.undos = append(c.undos, func() error { return replace(path, before) })
	return nil
}

// replace swaps a file's content in one step, so that a full disk or a crash cannot cut the user's file.
func replace(path string, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return scratch.Replace(path, info.Mode().Perm(), func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
}

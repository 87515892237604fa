package pipeline

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/internal/filelock"
)

// inUse is the file in a scratch folder whose lock its owner holds.
const inUse = ".in-use"

// scratchDir makes a folder that can be told from one which a killed process has left.
func (p *Pipeline) scratchDir(prefix string) (dir string, discard func(), err error) {
	if dir, err = p.stateDir("tmp"); err == nil {
		dir, err = os.MkdirTemp(dir, prefix)
	}
	if err != nil {
		return "", nil, err
	}
	release, err := filelock.Try(filepath.Join(dir, inUse))
	return dir, func() {
		if _ = os.RemoveAll(dir); release != nil {
			release()
		}
	}, err
}

// removeDeadScratch takes only folders, since scratch files have no name by the time that they hold anything.
func (p *Pipeline) removeDeadScratch() (err error) {
	entries, _ := os.ReadDir(p.statePath("tmp"))
	for _, entry := range entries {
		dir := p.statePath("tmp", entry.Name())
		// With nothing but the lock's file, its owner may be just about to lock it.
		if inside, _ := os.ReadDir(dir); len(inside) == 0 || len(inside) == 1 && inside[0].Name() == inUse {
			continue
		}
		if release, _ := filelock.Try(filepath.Join(dir, inUse)); release != nil {
			err = errors.Join(err, os.RemoveAll(dir))
			release()
		}
	}
	return err
}

package reload

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/internal/frozen"
	"github.com/millrace/millrace/internal/project"
)

// standbyPath holds the last good files of a project that is sent events, which cannot be fetched later.
func standbyPath(dir string) string { return filepath.Join(dir, ".millrace", "last-good.json") }

// keep needs no rename: a copy that is cut short cannot be decoded, and so counts as none.
func (p *Project) keep(v version) {
	if !p.options.Standby {
		return
	}
	path := standbyPath(v.project.Dir)
	err := os.Remove(path)
	if len(v.project.EventSources()) > 0 {
		err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, v.copy, 0o600))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.options.Progress.Note("The last good project will not outlast a restart: %v", err)
	}
}

// standby is nil unless a copy was kept, and still loads.
func standby(dir string) *project.Project {
	encoded, err := os.ReadFile(standbyPath(dir))
	if err != nil {
		return nil
	}
	files, err := frozen.Restore(encoded)
	if err != nil {
		return nil
	}
	kept, _ := project.LoadFrom(files, dir) // The mistake to report is that of the files on disk.
	return kept
}

// OnStandby reports whether the files have had a mistake since the start, so that Use gives an earlier process's copy.
// That is fit only for collecting events. Other commands may have applied a later version, which a run would undo.
func (p *Project) OnStandby() bool { return p.Digest() == "" }

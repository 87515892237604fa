package archive

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/filelock"
)

const (
	uploadsFolder = "uploads"
	syncEvery     = 16 << 20
	// abandonedAfter is how long an upload may lie untouched before it is taken for a killed run's.
	abandonedAfter = 24 * time.Hour
)

// folder is a Store on the local file system.
type folder struct {
	root  string
	sweep sync.Once
}

func (f *folder) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

func (f *folder) Create(context.Context) (Upload, error) {
	uploads := f.path(uploadsFolder)
	if err := makeDurableDir(uploads); err != nil {
		return nil, err
	}
	f.sweep.Do(func() { removeAbandoned(uploads) })
	file, err := os.CreateTemp(uploads, "")
	if err != nil {
		return nil, err
	}
	// The lock tells this upload from a killed process's. Where it cannot be had, neither can removeDeadUploads have it.
	unlock, _ := filelock.Try(file.Name())
	upload := &folderUpload{File: file, folder: f, unlock: unlock}
	upload.syncing.SetLimit(1)
	return upload, nil
}

func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// removeDeadUploads passes over an empty one, whose writer may not have locked it yet.
func (f *folder) removeDeadUploads() (err error) {
	entries, _ := os.ReadDir(f.path(uploadsFolder))
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr != nil || info.Size() == 0 {
			continue
		}
		path := f.path(uploadsFolder + "/" + entry.Name())
		if unlock, _ := filelock.Try(path); unlock != nil {
			err = errors.Join(err, os.RemoveAll(path))
			unlock()
		}
	}
	return err
}

func (f *folder) Open(_ context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	// O_NONBLOCK spares four system calls for each document of a pack.
	file, err := os.OpenFile(f.path(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if length < 0 {
		length = 1<<62 - offset
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

func (f *folder) List(_ context.Context, folder string) ([]string, error) {
	entries, err := os.ReadDir(f.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (f *folder) Remove(_ context.Context, names []string) (err error) {
	dirs := map[string]bool{}
	for _, name := range names {
		if err := os.Remove(f.path(name)); err == nil {
			dirs[filepath.Dir(f.path(name))] = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for dir := range dirs {
		err = errors.Join(err, syncDir(dir))
	}
	return err
}

type folderUpload struct {
	*os.File
	folder   *folder
	unlock   func()
	unsynced int
	syncing  errgroup.Group
}

// Write starts syncing a large object early, so that the disk works while the rest is compressed.
func (u *folderUpload) Write(data []byte) (int, error) {
	if u.unsynced += len(data); u.unsynced > syncEvery && u.syncing.TryGo(u.Sync) {
		u.unsynced = 0
	}
	return u.File.Write(data)
}

func (u *folderUpload) Commit(name string) error {
	defer u.Discard()
	target := u.folder.path(name)
	dir := filepath.Dir(target)
	if err := errors.Join(u.syncing.Wait(), u.Chmod(0o644), u.Sync(), makeDurableDir(dir)); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces what another process has just written.
	if err := os.Link(u.Name(), target); err != nil {
		if _, absent := os.Lstat(target); absent == nil {
			return fs.ErrExist
		}
		// Some file systems have no links.
		if err := os.Rename(u.Name(), target); err != nil {
			return err
		}
	}
	return syncDir(dir)
}

func (u *folderUpload) Discard() {
	_ = u.Close()
	_ = os.Remove(u.Name())
	if u.unlock != nil {
		u.unlock()
		u.unlock = nil
	}
}

func makeDurableDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeDurableDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

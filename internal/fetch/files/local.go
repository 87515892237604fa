package files

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Two writes within one tick of the file system's clock get the same times.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second
	localQuiet = 2 * time.Second
)

// local is this machine's files, as seen from the project's folder.
type local struct{ dir string }

func resolve(dir, name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Stat goes by the change time. Unlike the modification time, a tool that copies a file over another cannot set it back.
func (l local) Stat(name string) (entry, error) {
	info, err := os.Stat(resolve(l.dir, name))
	if err != nil {
		return entry{}, err
	}
	changed, inode := identity(info)
	found := entry{
		name: info.Name(), kind: info.Mode().Type(), size: info.Size(), weak: changed == 0, tick: fineTick, quiet: localQuiet, published: info.ModTime().Unix(),
		version: fmt.Sprintf("%x-%x-%x-%x", info.Size(), info.ModTime().UnixNano(), changed, inode), changed: time.Unix(0, changed),
	}
	if found.weak {
		found.changed = info.ModTime()
	} else if found.changed.Nanosecond() == 0 {
		found.tick = coarseTick
	}
	return found, nil
}

func (l local) ReadDir(name string) (entries []entry, _ error) {
	listed, err := os.ReadDir(resolve(l.dir, name))
	for _, item := range listed {
		entries = append(entries, entry{name: item.Name(), kind: item.Type()})
	}
	return entries, err
}

// Open does not block, even if a pipe has taken the file's place. That also spares four system calls.
func (l local) Open(name string, offset int64) (io.ReadCloser, error) {
	file, err := os.OpenFile(resolve(l.dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return transfer{io.NewSectionReader(file, offset, 1<<62), file.Close}, nil
}

package pipeline

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/scratch"
)

// summaries says how the archive's series are summed up, so that a command's cost does not grow with them.
type summaries struct {
	// every is how many manifests or runs are read from the archive before their summary is written again.
	every int
	// recent is how many of a source's manifests and loads a summary has in full.
	recent int
}

var defaultSummaries = summaries{every: 16, recent: 256}

// itemsPerManifest is how many documents or accepted failures take as long to read as one more manifest.
const itemsPerManifest = 1000

// summaryPath names a file that sums up the start of one of the archive's series. A summary
// is believed only if the archive has the very object that it ends with.
func (d *dataset) summaryPath(name string) string {
	return d.statePath("cache", d.name, name+".summary")
}

// forgetSummaries has everything read from the archive itself again.
func (d *dataset) forgetSummaries() {
	entries, _ := os.ReadDir(d.statePath("cache", d.name))
	for _, entry := range entries {
		if !entry.IsDir() && filepath.Ext(entry.Name()) != sweptExtension {
			_ = os.Remove(d.statePath("cache", d.name, entry.Name()))
		}
	}
	d.log = nil
}

// summaryLayout begins each summary, and must rise when the types in one change. One of another layout is made again.
const summaryLayout = 1

// saveSummary reports no failure, since that only costs the next run time.
func saveSummary(path string, write func(*gob.Encoder) error) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	_ = scratch.Replace(path, 0o600, func(out io.Writer) error {
		_, err := out.Write([]byte{summaryLayout})
		return errors.Join(err, write(gob.NewEncoder(out)))
	})
}

func readSummary(path string, read func(*gob.Decoder) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	if layout, _ := in.ReadByte(); layout != summaryLayout {
		return os.ErrNotExist
	}
	return read(gob.NewDecoder(in))
}

// openSeries reads a series by way of its summary, which is what shorten leaves of it.
func openSeries[T any](path string, limits summaries, shorten func(all []*T, recent int) []*T, archived func(last *T) bool,
	weight func(*T) int, extend func(known []*T) ([]*T, error),
) ([]*T, error) {
	var known []*T
	if readSummary(path, func(in *gob.Decoder) error { return in.Decode(&known) }) != nil || len(known) == 0 || !archived(known[len(known)-1]) {
		known = nil
	}
	all, err := extend(known)
	if err != nil {
		return all, err
	}
	read := 0
	for _, object := range all[len(known):] {
		read += weight(object)
	}
	if read >= limits.every {
		saveSummary(path, func(out *gob.Encoder) error { return out.Encode(shorten(all, limits.recent)) })
	}
	return all, nil
}

func (d *dataset) openLog(ctx context.Context) (archive.Log, error) {
	fold := func(all []*archive.Run, recent int) []*archive.Run { return archive.Log(all).Fold(recent) }
	return openSeries(d.summaryPath("runs"), d.summaries, fold, func(last *archive.Run) bool {
		run, err := d.Archive.Run(ctx, d.name, last.Number)
		return err == nil && run.ID == last.ID
	}, func(run *archive.Run) int { return len(run.Steps) }, func(known []*archive.Run) ([]*archive.Run, error) { return d.Archive.Log(ctx, d.name, known) })
}

// unfoldLog has d.log give every run after the given one as it was.
func (d *dataset) unfoldLog(ctx context.Context, after int) error {
	if d.log.WholeAfter(after) {
		return nil
	}
	log, err := d.Archive.Log(ctx, d.name, nil)
	if err == nil {
		d.log = log
	}
	return err
}

// outlines returns those of a source's manifests so far, less perhaps the old ones that archive.Thin leaves out.
func (d *dataset) outlines(ctx context.Context, source string) (all []*archive.Outline, err error) {
	extend := func(known []*archive.Outline) ([]*archive.Outline, error) {
		return d.Archive.Outlines(ctx, d.name, source, known)
	}
	d.mu.Lock()
	known, opened := d.manifests[source]
	d.mu.Unlock()
	if opened {
		all, err = extend(slices.Clip(known))
	} else {
		all, err = openSeries(d.summaryPath(source+".manifests"), d.summaries, archive.Thin, func(last *archive.Outline) bool {
			at, err := d.Archive.ManifestTime(ctx, d.name, source, last.Number)
			return err == nil && at.Equal(last.Time)
		}, func(o *archive.Outline) int { return 1 + (o.Documents+o.Accepted)/itemsPerManifest }, extend)
	}
	if err == nil {
		d.setOutlines(source, all)
	}
	return all, err
}

func (d *dataset) setOutlines(source string, all []*archive.Outline) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.manifests[source] = all
}

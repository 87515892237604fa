package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/progress"
)

// auditReaders is enough to hide a bucket's latency.
const auditReaders = 16

// Audit is what reading a whole archive found.
type Audit struct {
	Manifests int   `json:"manifests"`
	Runs      int   `json:"runs"`
	Documents int   `json:"documents"`
	Bytes     int64 `json:"bytes"`
	// Damage has a sentence for each object that is missing or altered.
	Damage []string `json:"-"`
}

type auditor struct {
	*Archive
	task    progress.Task
	stop    context.CancelCauseFunc
	readers errgroup.Group
	// seen holds the large documents and the definitions, which many manifests and runs may name.
	seen map[string]bool

	mu      sync.Mutex
	found   Audit
	damaged map[string]bool
}

// Audit checks that every series is whole and every document and definition has its hash. Runs may go on meanwhile.
func (a *Archive) Audit(ctx context.Context, task progress.Task) (Audit, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	u := &auditor{Archive: a, task: task, stop: stop, seen: map[string]bool{}, damaged: map[string]bool{}}
	u.readers.SetLimit(auditReaders)
	u.eachSource(ctx, func(dataset, source string, numbers []int) {
		u.found.Manifests += len(numbers)
		u.expectedDocuments(ctx, dataset, source, numbers, func(all []Document) { u.checkDocuments(ctx, all) }, u.note)
	})
	for _, dataset := range u.list(ctx, "forgotten") {
		u.checkSeries(ctx, forgettings(dataset))
	}
	u.checkSeries(ctx, erasures)
	u.checkSeries(ctx, watchEdits)
	for _, entity := range u.list(ctx, "entities") {
		for _, number := range u.numbers(ctx, decisions(entity), 0) {
			_, err := a.Decision(ctx, entity, number)
			u.note(err)
		}
	}
	_ = u.readers.Wait() // What they find is noted.
	slices.Sort(u.found.Damage)
	return u.found, context.Cause(ctx)
}

// eachSource visits each with the numbers of its manifests, and notes those that are missing.
func (u *auditor) eachSource(ctx context.Context, visit func(dataset, source string, numbers []int)) {
	for _, dataset := range u.list(ctx, "runs", "manifests") {
		// Runs come first, since the manifests that they name are older than they are.
		needed := u.checkRuns(ctx, dataset)
		sources := u.list(ctx, "manifests/"+dataset)
		for source := range needed {
			sources = append(sources, source)
		}
		slices.Sort(sources)
		for _, source := range slices.Compact(sources) {
			visit(dataset, source, u.numbers(ctx, manifests(dataset, source), needed[source]))
		}
	}
}

func (u *auditor) note(err error) {
	if err != nil {
		u.noteOnce(err.Error(), err)
	}
}

func (u *auditor) noteOnce(object string, damage error) {
	// A bucket that does not answer says nothing of what it holds.
	if unreachable, ok := errors.AsType[UnreachableError](damage); ok {
		u.stop(unreachable)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.damaged[object] {
		u.damaged[object], u.found.Damage = true, append(u.found.Damage, damage.Error())
	}
}

func (u *auditor) list(ctx context.Context, folders ...string) (all []string) {
	for _, folder := range folders {
		names, err := u.store.List(ctx, folder)
		if err != nil {
			u.note(fmt.Errorf("list the archive's %s: %w", folder, err))
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// numbers returns those that a series has, and notes its gaps. It must reach at least through.
func (u *auditor) numbers(ctx context.Context, s series, through int) (numbers []int) {
	last := 0
	gapBefore := func(next int) {
		if next > last+2 {
			u.note(fmt.Errorf("the archive lacks %s and the %d after it; restore them from a backup", s.name(last+1), next-last-2))
		} else if next > last+1 {
			u.note(fmt.Errorf("the archive lacks %s; restore it from a backup", s.name(last+1)))
		}
	}
	for _, name := range u.list(ctx, s.folder) {
		if number, err := strconv.Atoi(strings.TrimSuffix(name, s.suffix)); err == nil && s.name(number) == s.folder+"/"+name {
			gapBefore(number)
			numbers, last = append(numbers, number), number
		}
	}
	gapBefore(through + 1)
	return numbers
}

func (u *auditor) checkSeries(ctx context.Context, s series) {
	for _, number := range u.numbers(ctx, s, 0) {
		u.note(u.readJSON(ctx, s.name(number), &struct{}{}))
	}
}

// checkRuns returns the last manifest that the runs name, by source.
func (u *auditor) checkRuns(ctx context.Context, dataset string) map[string]int {
	needed := map[string]int{}
	for _, number := range u.numbers(ctx, runs(dataset), 0) {
		u.found.Runs++
		run, err := u.Run(ctx, dataset, number)
		if err != nil {
			u.note(err)
			continue
		}
		for _, step := range run.Steps {
			needed[step.Source] = max(needed[step.Source], step.Through)
			if id := step.Definition; id != "" && !u.seen[id] {
				u.seen[id] = true
				u.note(u.checkDefinition(ctx, id))
			}
		}
	}
	return needed
}

func (u *auditor) checkDefinition(ctx context.Context, id string) error {
	var text json.RawMessage
	if err := u.Definition(ctx, id, &text); err != nil {
		return err
	}
	if DefinitionID(text) != id {
		return fmt.Errorf("the archive's %s has been altered; restore it from a backup", definitionName(id))
	}
	return nil
}

func (u *auditor) checkDocuments(ctx context.Context, documents []Document) {
	for _, document := range documents {
		if len(document.SHA256) != 2*sha256.Size {
			u.note(fmt.Errorf("a manifest has no hash for %s; restore the manifests from a backup", document.Location))
			continue
		}
		if document.Blob == Nothing {
			continue
		}
		object := packName(document.Pack)
		if document.Pack == "" {
			if object = documentName(document.SHA256); u.seen[object] {
				continue
			}
			u.seen[object] = true
		}
		if ctx.Err() != nil {
			return
		}
		u.found.Documents++
		u.found.Bytes += document.Size
		u.readers.Go(func() error {
			if err := u.checkHash(ctx, document.Blob); err != nil {
				if damage, ok := errors.AsType[*DamageError](err); ok {
					err = damage.Err
				}
				u.noteOnce(object, fmt.Errorf("the archive's %s cannot give %s: %w; restore it from a backup", object, document.Location, err))
			}
			u.task.Add(1)
			return nil
		})
	}
}

func (u *auditor) checkHash(ctx context.Context, blob Blob) error {
	body, err := u.readStored(ctx, blob)
	if err != nil {
		return err
	}
	defer body.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, body); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != blob.SHA256 {
		return errors.New("its bytes have another SHA-256")
	}
	return nil
}

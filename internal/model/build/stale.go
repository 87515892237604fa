package build

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/stamp"
)

// task is a node or a test that is to run.
type task struct {
	// stamp is what the node has once it is published. A test has only its Basis.
	stamp stamp.Stamp
	// refresh means that an incremental model is built from nothing.
	refresh bool
}

// basis is a stamp's Basis, as JSON.
type basis struct {
	Digest string `json:"digest"`
	// Epochs are those of the inputs, kept apart so that a new input is not taken for a changed one.
	Epochs map[string]string `json:"epochs,omitempty"`
}

// inputs is what a node reads, through any ephemeral models.
type inputs struct {
	stamps  stamp.Stamps
	digests []string
	// unstamped means that some of it may change at any time.
	unstamped bool
}

var (
	qualifiedName = regexp.MustCompile(`(\w+)"?\."?(\w+)`)
	outsideData   = regexp.MustCompile(`(?i)\b(from|join)\s+(["\w]+\.["\w]|'|read_\w+\s*\()`)
)

// survey works out staleness in graph order, as if every earlier task had succeeded.
type survey struct {
	*run
	planned     stamp.Stamps
	definitions *definitions
	ephemeral   map[*model.Node]inputs
}

func (r *run) findWork() map[*model.Node]*task {
	s := survey{run: r, planned: stamp.Stamps{}, definitions: newDefinitions(r.Project), ephemeral: map[*model.Node]inputs{}}
	maps.Copy(s.planned, r.stamps)
	work := map[*model.Node]*task{}
	for _, node := range r.Nodes {
		if isStored(node) {
			if t, stale := s.storedTask(node); stale || !r.OnlyStale {
				work[node], s.planned[keyOf(node.Relation)] = t, t.stamp
			}
		}
	}
	for _, node := range r.Nodes {
		if node.Kind == model.Test {
			in := s.inputsOf(node)
			if sum := in.digest(); !r.OnlyStale || in.unstamped || r.last[node.ID].basis != sum || r.unfinished(node) {
				work[node] = &task{stamp: stamp.Stamp{Basis: sum}}
			}
		}
	}
	return work
}

func (r *run) unfinished(node *model.Node) bool {
	last := r.last[node.ID]
	return last.Failed() || last.Status == model.Skipped
}

func (s survey) storedTask(node *model.Node) (t *task, stale bool) {
	in, old := s.inputsOf(node), s.stamps[keyOf(node.Relation)]
	var before basis
	_ = json.Unmarshal([]byte(old.Basis), &before) // A node that was never built has none.
	now := basis{Digest: in.digest(), Epochs: map[string]string{}}
	rederived := false
	for key, input := range in.stamps {
		now.Epochs[key] = input.Epoch
		epoch, known := before.Epochs[key]
		rederived = rederived || known && epoch != input.Epoch
	}
	encoded, _ := json.Marshal(now) // Strings always encode.
	t = &task{stamp: stamp.Stamp{Change: stamp.Token(), Epoch: old.Epoch, Basis: string(encoded)}, refresh: s.FullRefresh || rederived}
	if node.Config.FullRefresh != nil {
		t.refresh = *node.Config.FullRefresh
	}
	keepsRows := node.Kind == model.Snapshot || node.Config.Materialized == "incremental" && !t.refresh
	if old.Epoch == "" || rederived && !keepsRows {
		t.stamp.Epoch = stamp.Token()
	}
	incomplete := s.kinds[keyOf(node.Relation)] == missing || keepsLastGood(node) != s.hasLastGood(node)
	return t, in.unstamped || before.Digest != now.Digest || incomplete || s.unfinished(node)
}

func (s survey) inputsOf(node *model.Node) inputs {
	if in, known := s.ephemeral[node]; known {
		return in
	}
	in := inputs{stamps: stamp.Stamps{}, digests: []string{s.definitions.digest(node)}}
	if node.Kind == model.Seed {
		content, err := s.Project.Files.ReadFile(filepath.Join(s.Project.Dir, node.At.File))
		in.digests, in.unstamped = append(in.digests, digest(string(content))), err != nil
	}
	for _, parent := range node.Parents {
		if parent.Config.Materialized == "ephemeral" {
			through := s.inputsOf(parent)
			s.ephemeral[parent] = through
			maps.Copy(in.stamps, through.stamps)
			in.digests, in.unstamped = append(in.digests, through.digest()), in.unstamped || through.unstamped
		} else if !in.add(s.planned, keyOf(parent.Relation)) {
			in.unstamped = true
		}
	}
	// SQL may name a dataset's table without source(). Models, whose stamps have a basis, would make cycles.
	for _, match := range qualifiedName.FindAllStringSubmatch(node.Text, -1) {
		if key := stamp.Key(match[1], match[2]); !strings.HasPrefix(s.planned[key].Basis, `{"digest"`) {
			in.add(s.planned, key)
		}
	}
	in.unstamped = in.unstamped || len(in.stamps) == 0 && outsideData.MatchString(node.Text)
	return in
}

func (in inputs) add(stamps stamp.Stamps, key string) bool {
	found, ok := stamps[key]
	if ok {
		in.stamps[key] = stamp.Stamp{Change: found.Change, Epoch: found.Epoch}
	}
	return ok
}

func (in inputs) digest() string { return digest(fmt.Sprint(in.digests, in.stamps)) }

package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/alert"
	"github.com/millrace/millrace/internal/load"
)

// topic names a problem that a command can look for.
type topic struct {
	kind           alert.Kind
	subject, check string
}

func topicOf(a alert.Alert) topic { return topic{a.Kind, a.Subject, a.Check} }

// survey turns a command's summary into problems. Only what it has examined can recover.
type survey struct {
	*Pipeline
	open, problems []alert.Alert
	examined       map[topic]bool
}

func (s *survey) hasExamined(open alert.Alert) bool { return s.examined[topicOf(open)] }

// look notes that a problem was looked for, and whether it was found.
func (s *survey) look(found bool, problem alert.Alert) {
	s.examined[topicOf(problem)] = true
	if found {
		s.problems = append(s.problems, problem)
	}
}

func (s *survey) sources(ctx context.Context, results []*Result) {
	ran := map[string]*Result{}
	for _, r := range results {
		failed := alert.Alert{
			Kind: alert.Run, Subject: r.Name, Check: "load", Title: r.Name + " failed to run", Detail: r.Error,
			Action: "Its tables are as they were. Mend the cause, then: millrace run " + r.Name,
		}
		if r.fetchFailed {
			failed.Check = "fetch"
		} else if r.fetched {
			// A run that fetches nothing says nothing of the publisher.
			s.examined[topic{alert.Run, r.Name, "fetch"}] = true
		}
		s.look(r.Error != "", failed)
		if r.Error != "" {
			continue
		}
		s.hold(r)
		s.look(len(r.Incomplete) > 0, alert.Alert{
			Kind: alert.Failures, Subject: r.Name, Check: "incomplete", Title: r.Name + " is incomplete, so nothing is removed",
			Detail: strings.Join(r.Incomplete, "\n"), Action: "See why: millrace status " + r.Name,
		})
		ran[r.Name] = r
	}
	if err := s.failures(ctx, ran); err != nil {
		s.Progress.Note("The failures could not be read for an alert: %v", err)
	}
	s.deletedSources(results)
}

// deletedSources closes the problems of sources that no run will look at again.
func (s *survey) deletedSources(results []*Result) {
	for _, open := range s.open {
		if open.Subject == "" || strings.HasPrefix(open.Subject, IndexPrefix) || strings.HasPrefix(open.Subject, bigQueryPrefix) ||
			!slices.Contains([]alert.Kind{alert.Run, alert.Hold, alert.Failures}, open.Kind) {
			continue
		}
		if _, err := s.Project.Select([]string{open.Subject}); err == nil {
			continue
		}
		// A deleted source that still has rows is still run, and may be held.
		if open.Kind != alert.Hold && !slices.ContainsFunc(results, func(r *Result) bool { return r.Name == open.Subject }) {
			s.examined[topicOf(open)] = true
		}
	}
}

func (s *survey) hold(r *Result) {
	held := alert.Alert{
		Kind: alert.Hold, Subject: r.Name, Title: r.Name + " is held",
		Action: fmt.Sprintf("If that is right: millrace approve %s. If not: millrace reject %[1]s, or let a later good run replace it.", r.Name),
	}
	for _, objection := range r.Objections {
		held.Detail += "Held because " + objection + ".\n"
	}
	if w := r.Waiting; w != nil {
		held.Detail += fmt.Sprintf("Waiting: %d added, %d changed, %d removed.", w.Added, w.Changed, w.Removed)
	}
	s.look(r.Held, held)
}

// failures is open while a source has any that are not accepted, and has news when a run sets others aside.
func (s *survey) failures(ctx context.Context, results map[string]*Result) error {
	// A deleted source has none once its rows have gone, and can then no longer be named.
	names := slices.DeleteFunc(slices.Collect(maps.Keys(results)), func(name string) bool {
		_, deleted := s.Project.Select([]string{name})
		return deleted != nil
	})
	if len(names) == 0 {
		return nil
	}
	return s.inspect(ctx, names, func(d *dataset, name string) error {
		r := results[d.name+"."+name]
		problem := failuresAlert(r.Name)
		open, err := d.selectFailures(ctx, name, load.Filter{})
		var count int64
		if err == nil {
			count, err = open.Count(ctx)
		}
		if err != nil || count > 0 && s.isOpen(problem) && r.Failed == 0 {
			return err
		}
		var tally failureTally
		if count > 0 {
			err = open.Each(ctx, tally.add)
		}
		if err == nil {
			s.look(count > 0, tally.describe(problem))
		}
		return err
	})
}

func (s *survey) isOpen(problem alert.Alert) bool {
	return slices.ContainsFunc(s.open, func(open alert.Alert) bool { return topicOf(open) == topicOf(problem) })
}

func failuresAlert(subject string) alert.Alert {
	return alert.Alert{
		Kind: alert.Failures, Subject: subject,
		Action: fmt.Sprintf("See them: millrace failures %s. Mend the cause, or: millrace failures accept %[1]s", subject),
	}
}

// failureTally sums up the failures that are not accepted.
type failureTally struct {
	count  int64
	sum    uint64
	causes []string
	detail string
}

func (t *failureTally) add(f load.Failure) error {
	const examples = 3
	if f.Accepted {
		return nil
	}
	t.count, t.sum = t.count+1, t.sum+xxh3.HashString(f.ID)
	if len(t.causes) < examples && !slices.Contains(t.causes, f.Cause) {
		t.causes = append(t.causes, f.Cause)
		t.detail += f.Place() + ": " + f.Error + "\n"
	}
	return nil
}

func (t *failureTally) describe(problem alert.Alert) alert.Alert {
	problem.Title = fmt.Sprintf("%s has %d set aside", problem.Subject, t.count)
	problem.Detail, problem.Version = t.detail, strconv.FormatUint(t.sum, 16)
	return problem
}

package pipeline

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/alert"
	"github.com/millrace/millrace/internal/config"
)

// command deals with an error that is no one source's. Its check lists the sources that
// were run, and it recovers when a command that runs them all has no such error.
func (s *survey) command(summary *Summary, err error) {
	var names []string
	for _, r := range summary.Sources {
		names = append(names, r.Name)
	}
	if err = unattributed(err, summary.Sources); err == nil {
		notRun := func(name string) bool {
			_, unknown := s.Project.Select([]string{name})
			return unknown == nil && !slices.Contains(names, name)
		}
		for _, open := range s.open {
			if open.Kind == alert.Run && open.Subject == "" && !slices.ContainsFunc(strings.Split(open.Check, ","), notRun) {
				s.examined[topicOf(open)] = true
			}
		}
		return
	}
	if mistake, ok := errors.AsType[*config.Error](err); ok {
		if mistake.At.File == "" {
			return // A mistyped command is its author's business.
		}
		names = nil // A mistake in a file is one problem, whichever source's run meets it.
	}
	s.look(true, alert.Alert{
		Kind: alert.Run, Check: strings.Join(names, ","), Title: "A run of " + cmp.Or(strings.Join(names, ", "), "the project") + " failed",
		Detail: err.Error(), Action: "Mend the cause, then run the command again.",
	})
}

// unattributed leaves out of err what the results of sources, indexes and tables in BigQuery tell.
func unattributed(err error, results []*Result) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var rest []error
		for _, each := range joined.Unwrap() {
			rest = append(rest, unattributed(each, results))
		}
		return errors.Join(rest...)
	}
	if _, ofIndex := errors.AsType[*indexError](err); ofIndex {
		return nil
	}
	if _, ofTable := errors.AsType[*bigQueryError](err); ofTable {
		return nil
	}
	if err != nil && slices.ContainsFunc(results, func(r *Result) bool { return r.Error != "" && strings.HasPrefix(err.Error(), r.Name+": ") }) {
		return nil
	}
	return err
}

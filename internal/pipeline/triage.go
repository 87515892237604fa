package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/load"
)

// mostGroups is how many causes a FailurePage names.
const mostGroups = 100

// FailureQuery picks failures.
type FailureQuery struct {
	// Source is DATASET, DATASET.SOURCE, indexes/NAME, or empty for all.
	Source string `json:"source,omitempty"`
	load.Filter
}

// FailurePage is some of the failures that a query picks, with counts of them all.
type FailurePage struct {
	Total int64 `json:"total"`
	// Sources names those that have any of the failures.
	Sources []string `json:"sources"`
	// Causes counts the groups, of which Groups has the largest.
	Causes   int64          `json:"causes"`
	Groups   []load.Group   `json:"groups"`
	Failures []load.Failure `json:"failures"`
}

// SearchFailures returns up to limit failures after the first offset, by source and place.
func (p *Pipeline) SearchFailures(ctx context.Context, query FailureQuery, offset int64, limit int) (*FailurePage, error) {
	page := &FailurePage{Sources: []string{}, Groups: []load.Group{}, Failures: []load.Failure{}}
	rejections := map[[2]string]int{}
	err := p.sift(ctx, query, func(source string, selection *load.Selection) error {
		largest, groups, count, err := selection.Groups(ctx, mostGroups)
		if count > 0 {
			page.Sources = append(page.Sources, source)
		}
		skip, room := max(0, offset-page.Total), limit-len(page.Failures)
		page.Groups, page.Causes, page.Total = append(page.Groups, largest...), page.Causes+groups, page.Total+count
		if err != nil || room <= 0 || skip >= count {
			return err
		}
		failures, err := selection.Page(ctx, skip, room)
		page.Failures = append(page.Failures, failures...)
		return err
	}, func(f load.Failure) {
		if page.Total++; page.Total > offset && len(page.Failures) < limit {
			page.Failures = append(page.Failures, f)
		}
		key := [2]string{f.Source, f.Cause}
		if _, seen := rejections[key]; !seen {
			rejections[key] = len(page.Groups)
			page.Groups = append(page.Groups, load.Group{ID: f.Group(), Source: f.Source, Kind: f.Kind, Cause: f.Cause})
			page.Sources, page.Causes = append(page.Sources, f.Source), page.Causes+1
		}
		page.Groups[rejections[key]].Count++
	})
	page.Sources = slices.Compact(page.Sources)
	slices.SortStableFunc(page.Groups, func(a, b load.Group) int { return cmp.Compare(b.Count, a.Count) })
	page.Groups = page.Groups[:min(len(page.Groups), mostGroups)]
	return page, err
}

// AcceptFailures accepts the failures that SearchFailures finds.
func (p *Pipeline) AcceptFailures(ctx context.Context, query FailureQuery) (*Summary, error) {
	picked := map[string]map[string]bool{}
	var sources []string
	rejected := false
	err := p.sift(ctx, query, func(source string, selection *load.Selection) (err error) {
		if picked[source], err = selection.IDs(ctx); len(picked[source]) > 0 {
			sources = append(sources, source)
		}
		return err
	}, func(f load.Failure) {
		if picked[f.Source] == nil {
			picked[f.Source] = map[string]bool{}
		}
		picked[f.Source][f.ID], rejected = true, true
	})
	if err != nil {
		return nil, err
	}
	if rejected {
		// Accept looks at the indexes only when no source is named.
		sources = nil
	}
	return p.Accept(ctx, sources, func(f load.Failure) bool { return picked[f.Source][f.ID] })
}

// sift visits what a query picks: a selection for each source, and then the indexes' rejections one by one.
func (p *Pipeline) sift(ctx context.Context, query FailureQuery, source func(string, *load.Selection) error, rejection func(load.Failure)) error {
	name, isIndex := strings.CutPrefix(query.Source, IndexPrefix)
	var names []string
	if query.Source != "" {
		names = []string{name}
	}
	if !isIndex {
		err := p.inspect(ctx, names, func(d *dataset, name string) error {
			selection, err := d.selectFailures(ctx, name, query.Filter)
			if err != nil {
				return err
			}
			return source(d.name+"."+name, selection)
		})
		if err != nil || query.Source != "" {
			return err
		}
	}
	return p.eachRejection(ctx, names, func(f load.Failure) error {
		if query.Matches(f) {
			rejection(f)
		}
		return ctx.Err()
	})
}

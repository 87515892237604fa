package fetchers

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
)

// For is the names that a fetch is repeated for.
type For = config.Map[Series]

// Since is the value of {since} on the first run.
type Since struct {
	At     config.Pos
	moment time.Time
}

// UnmarshalText reads a date, or a time with its offset.
func (s *Since) UnmarshalText(text []byte) (err error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if s.moment, err = time.Parse(layout, string(text)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not a date such as 2024-01-31, or a time such as 2024-01-31T09:00:00Z", text)
}

// combine returns a round for each combination of values. The first name changes slowest.
func combine(names For, first, now time.Time) ([]fetch.Round, error) {
	rounds := []fetch.Round{{First: first}}
	for _, name := range names {
		values, err := name.Value.rounds(name.Key, now)
		if err != nil {
			return nil, err
		}
		values = distinct(values, name.Key)
		if len(rounds)*len(values) > maxRounds {
			return nil, errTooMany
		}
		var product []fetch.Round
		for _, round := range rounds {
			for _, value := range values {
				product = append(product, fetch.Round{
					Texts: union(round.Texts, value.Texts), Times: union(round.Times, value.Times), First: first,
					Recent: round.Recent || value.Recent,
				})
			}
		}
		rounds = product
	}
	return rounds, nil
}

func distinct(values []fetch.Round, name string) (kept []fetch.Round) {
	seen := map[string]bool{}
	for _, value := range values {
		if text := value.Texts[name]; !seen[text] {
			seen[text] = true
			kept = append(kept, value)
		}
	}
	return kept
}

func union[V any](a, b map[string]V) map[string]V {
	both := make(map[string]V, len(a)+len(b))
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// repeated gives a fetcher its rounds.
type repeated struct {
	inner fetch.Fetcher
	names For
	first time.Time
}

// Fetch works out the rounds each time, since `now` moves while a server runs.
func (r *repeated) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (_ fetch.Outcome, err error) {
	if env.For, err = combine(r.names, r.first, time.Now()); err != nil {
		return fetch.Outcome{}, err
	}
	return r.inner.Fetch(ctx, env, session)
}

func (r *repeated) Incremental() bool {
	incremental, ok := r.inner.(fetch.Incremental)
	return ok && incremental.Incremental()
}

// Helper returns what runs a bound fetcher's errands, if it has any.
func Helper(bound fetch.Fetcher) (fetch.Helper, bool) {
	if r, ok := bound.(*repeated); ok {
		bound = r.inner
	}
	helper, ok := bound.(fetch.Helper)
	return helper, ok
}

func repeat(inner fetch.Fetcher, names For, first time.Time) fetch.Fetcher {
	if len(names) == 0 && first.IsZero() {
		return inner
	}
	wrapped := &repeated{inner, names, first}
	if formatter, ok := inner.(fetch.Formatter); ok {
		return struct {
			*repeated
			fetch.Formatter
		}{wrapped, formatter}
	}
	return wrapped
}

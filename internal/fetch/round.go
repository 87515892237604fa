package fetch

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
)

// since names the time of the last complete fetch in a template.
const since = "since"

var placeholder = regexp.MustCompile(`\{([A-Za-z_]\w*(?:\.\w+)?)(?::(%[^{}"]*))?\}`)

// zonelessOverlap covers a publisher that reads a time in its own zone, up to
// 12 hours behind UTC, and that takes "after" a day to mean from the next.
const zonelessOverlap = 36 * time.Hour

// zoned matches a layout that says which zone it is in.
var zoned = regexp.MustCompile(`%[:_-]?[zs]|Z`)

// Round is one repetition of a fetch: a value for each name in `for`.
type Round struct {
	Texts map[string]string
	// Times has those of the values that are dates, so that a template can give them a layout.
	Times map[string]time.Time
	// First is {since} until a fetch has been complete. Zero stands for 1970.
	First time.Time
	// Recent marks the end of a range that runs to now. A location of it that has never been fetched, and is
	// not found, is not published yet: that is no failure, and it is left unreported.
	Recent bool
	since  time.Time
	// later means that since is the time of an earlier fetch.
	later bool
}

// Rounds returns what the fetch is to be repeated for, in order. Without `for` there is one round.
func (e Env) Rounds() []Round {
	rounds := append([]Round(nil), e.For...)
	if rounds == nil {
		rounds = []Round{{}}
	}
	for i := range rounds {
		if rounds[i].since, rounds[i].later = e.Since.UTC(), true; e.Since.IsZero() {
			rounds[i] = rounds[i].Afresh()
		}
	}
	return rounds
}

// Afresh returns the round with {since} as on a first run. It is for a location that has never been
// fetched, such as that of a value newly added to `for`, whose older records would otherwise be missed.
func (r Round) Afresh() Round {
	if r.since, r.later = r.First, false; r.First.IsZero() {
		r.since = time.Unix(0, 0).UTC()
	}
	return r
}

// Values is what the round's documents carry.
func (r Round) Values() Values { return Values("").With(r.Texts) }

// Fill replaces {name}, {since} and their forms with a strftime layout, {since:%Y-%m-%d}.
// Each value goes through escape, which may be nil. Other braces stay as they are.
func (r Round) Fill(template string, escape func(string) string) string {
	return r.fill(template, escape, true)
}

// Locate is Fill without {since}, so that a location stays the same from run to run.
func (r Round) Locate(template string, escape func(string) string) string {
	return r.fill(template, escape, false)
}

func (r Round) fill(template string, escape func(string) string, withSince bool) string {
	return placeholder.ReplaceAllStringFunc(template, func(whole string) string {
		parts := placeholder.FindStringSubmatch(whole)
		text, known := r.Texts[parts[1]]
		moment, timed := r.Times[parts[1]]
		if parts[1] == since && withSince {
			text, moment, known, timed = r.since.Format(time.RFC3339), r.since, true, true
			if r.later && parts[2] != "" && !zoned.MatchString(parts[2]) {
				moment = moment.Add(-zonelessOverlap)
			}
		}
		switch {
		case !known:
			return whole
		case timed && parts[2] == "%s":
			text = strconv.FormatInt(moment.Unix(), 10)
		case timed && parts[2] != "":
			text = strftime.Format(parts[2], moment)
		}
		if escape != nil {
			return escape(text)
		}
		return text
	})
}

// Placeholders lists the names that stand in braces in a template. An unset ${VARIABLE} is not one.
func Placeholders(template string) []string {
	var names []string
	for _, at := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		if !strings.HasSuffix(template[:at[0]], "$") {
			names = append(names, template[at[2]:at[3]])
		}
	}
	return names
}

// Sample fills every placeholder with 1, so that a template's shape can be checked before its values are known.
func Sample(template string) string { return placeholder.ReplaceAllLiteralString(template, "1") }

// UsesSince reports whether any of the templates asks only for what is new.
func UsesSince(templates ...string) bool {
	all := strings.Join(templates, "\n")
	return strings.Contains(all, "{"+since+"}") || strings.Contains(all, "{"+since+":%")
}

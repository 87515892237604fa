package match_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/entity/organization"
)

// names reads "text;identifier,identifier;qualifier".
func names(lines ...string) (names []match.Name) {
	for _, line := range lines {
		parts := strings.Split(line+";;", ";")
		names = append(names, match.Name{Text: parts[0], Identifiers: strings.Split(parts[1], ","), Qualifiers: strings.Split(parts[2], ",")})
	}
	return names
}

func indexOf(overrides match.Overrides, batches ...[]match.Name) *match.Index {
	index := match.New(organization.Kind{}, overrides)
	for _, batch := range batches {
		index.Add(batch)
	}
	return index
}

func clusters(index *match.Index) (clusters []int) {
	for i := range index.Len() {
		clusters = append(clusters, index.Cluster(i))
	}
	return clusters
}

func TestDetailsAndOverrides(t *testing.T) {
	var states []string
	for i := range 3 * match.MaxBlock {
		states = append(states, fmt.Sprint("Wendle;;S", i))
	}
	for name, c := range map[string]struct {
		names     []string
		overrides match.Overrides
		want      []int
	}{
		"an identifier joins":            {names: []string{"Wendle;01-23;OH", "Orrin;123;TX"}, want: []int{0, 0}},
		"identifiers separate":           {names: []string{"Wendle;1", "Wendle;2", "Wendle"}, want: []int{0, 1, 2}},
		"schemes are distinct":           {names: []string{"Wendle;1,", "Orrin;,1", "Wendle;,2"}, want: []int{0, 1, 0}},
		"placeholders join nothing":      {names: []string{"Wendle;N/A", "Orrin;n/a", "Hale;000", "Moss;000"}, want: []int{0, 1, 2, 3}},
		"nor do masked identifiers":      {names: []string{"Wendle;XX-XXX1234", "Orrin;XX-XXX1234", "Hale;***-**-1234", "Moss;1234"}, want: []int{0, 1, 2, 3}},
		"nor rounded or made-up ones":    {names: []string{"Wendle;1.23E+11", "Orrin;1.23E+11", "Hale;11-1111111", "Moss;111111111"}, want: []int{0, 1, 2, 3}},
		"an identifier read as a number": {names: []string{"Wendle;0123", "Orrin;123.0", "Hale;1230"}, want: []int{0, 0, 2}},
		"qualifiers separate":            {names: []string{"Wendle;;OH", "Wendle Inc;;oh", "Wendle;;TX"}, want: []int{0, 0, 2}},
		"a business in two states":       {names: []string{"Wendle;1;OH", "Wendle;1;TX", "Wendle;;TX", "Wendle;;UT", "Wendle;;OH"}, want: []int{0, 0, 0, 3, 0}},
		"a common name within its state": {names: append([]string{"Wendle Group;;S0"}, states...), want: []int{0, 0, 2}},
		"empty names":                    {names: []string{"", "", "?;1", "Wendle;1"}, want: []int{0, 1, 2, 2}},
		"a forced merge":                 {[]string{"Wendle;1", "ORRIN;2", "Orrin Inc;2"}, match.Overrides{Merge: [][]string{{"wendle", "Orrin"}}}, []int{0, 0, 0}},
		"a forced split":                 {[]string{"Wendle Inc", "Wendle LLC", "Wendle, L.L.C.", "Wendle, Inc."}, match.Overrides{Split: [][]string{{"Wendle Inc", "Wendle LLC"}}}, []int{0, 1, 1, 0}},
		"a split outranks an identifier": {[]string{"Wendle;1", "Orrin;1"}, match.Overrides{Split: [][]string{{"Wendle", "Orrin"}}}, []int{0, 1}},
	} {
		if got := clusters(indexOf(c.overrides, names(c.names...)))[:len(c.want)]; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestALateNameDoesNotChainOrSettleADoubt(t *testing.T) {
	for want, first := range map[string][]string{
		"[0 0 2]":   {"City of Wendle", "City of Wendle, OH"},
		"[0 1 2 3]": {"City of Wendle", "City of Wendle, OH", "City of Wendle, UT"},
	} {
		if got := fmt.Sprint(clusters(indexOf(match.Overrides{}, names(first...), names("City of Wendle, TX")))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestReasonsDoubtsAndCandidates(t *testing.T) {
	index := indexOf(match.Overrides{}, names("Wendle Tiles", "Wendle Tiles Group", "Wendle Tiles Foundation", "Baker Mills", "Barker Mills"))
	if got := index.Reason(1); got != "matches “Wendle Tiles”: one adds only general words such as Group or Holdings" {
		t.Error(got)
	}
	if got := index.Doubtful(0); len(got) != 2 || !got[0].Joined || got[1].Joined || got[1].A+got[1].B != 7 {
		t.Errorf("doubtful: %+v", got)
	}
	got := index.Candidates(match.Name{Text: "WENDLE TILES, INC."}, 5)
	if len(got) != 2 || got[0].Cluster != 0 || got[0].Score != 1 || got[1].Cluster != 2 || got[1].Score >= match.Threshold {
		t.Errorf("candidates: %+v", got)
	}
}

func TestRestoredClustersStandAndGrow(t *testing.T) {
	index := indexOf(match.Overrides{})
	index.Restore(names("Wendle", "Orrin", "Hale", "Hale Group"), []int{7, 7, 8, 9})
	index.Add(names("Orrin Holdings", "Wendle Inc"))
	if got := clusters(index); !slices.Equal(got, []int{0, 0, 2, 3, 0, 0}) {
		t.Error(got)
	}
}

func randomNames(random *rand.Rand, n int) []match.Name {
	pick := func(list string) string {
		options := strings.Split(list, "|")
		return options[random.IntN(len(options))]
	}
	lines := make([]string, n)
	for i := range lines {
		lines[i] = pick("Wen|Or|Hal|Mos|Tess|Brand|Kil|Dun") + pick("dle|rington|ley|ier|stead|worth|by") + pick("|| Tiles| Mills| Tile| Energy| Enrgy") +
			pick("|| Group| Assoc| Association| Associates| USA| dba Halley") + pick("| Inc| LLC") + pick(fmt.Sprint("||||;;OH|;;TX|;", random.IntN(n)))
	}
	return names(lines...)
}

func TestOrderCoresRepeatsAndTheCacheChangeNothing(t *testing.T) {
	overrides := match.Overrides{Merge: [][]string{{"Wendle", "Orby"}}, Split: [][]string{{"Halley Inc", "Halley LLC"}}}
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		first, later := randomNames(random, 1500), randomNames(random, 300)
		index := indexOf(overrides, first)
		want := clusters(index)

		order, shuffled := random.Perm(len(first)), make([]match.Name, len(first))
		for i, j := range order {
			shuffled[j] = first[i]
		}
		cores := runtime.GOMAXPROCS(1)
		other := indexOf(overrides, shuffled)
		runtime.GOMAXPROCS(cores)
		for i, j := range order {
			if other.Cluster(j) != other.Cluster(order[want[i]]) || want[i] != want[slices.Index(order, other.Cluster(j))] || index.Reason(i) != other.Reason(j) {
				t.Fatalf("seed %d: %v depends on the order", seed, first[i])
			}
		}
		if got := clusters(indexOf(overrides, first, first)); !slices.Equal(got, slices.Concat(want, want)) {
			t.Fatalf("seed %d: adding the names again changed the clusters", seed)
		}

		var cache bytes.Buffer
		if err := index.Save(&cache); err != nil {
			t.Fatal(err)
		}
		loaded, err := match.Load(&cache, organization.Kind{}, overrides)
		if err != nil {
			t.Fatal(err)
		}
		index.Add(later)
		loaded.Add(later)
		if !slices.Equal(clusters(index), clusters(loaded)) || !slices.Equal(index.Doubtful(0), loaded.Doubtful(0)) {
			t.Fatalf("seed %d: the cache changed the result", seed)
		}
		earlier := func(p match.Pair) bool { return max(p.A, p.B) < len(first) }
		if !slices.Equal(index.Doubtful(len(first)), slices.DeleteFunc(index.Doubtful(0), earlier)) {
			t.Fatalf("seed %d: the doubts about later names are not those among all", seed)
		}
	}
}

func TestADamagedOrOutdatedCacheIsRefused(t *testing.T) {
	var cache bytes.Buffer
	if err := indexOf(match.Overrides{}, names("Wendle", "Wendle Group")).Save(&cache); err != nil {
		t.Fatal(err)
	}
	refused := func(data []byte, overrides match.Overrides) bool {
		_, err := match.Load(bytes.NewReader(data), organization.Kind{}, overrides)
		return errors.Is(err, match.ErrStale)
	}
	if !refused(cache.Bytes(), match.Overrides{Merge: [][]string{{"a", "b"}}}) {
		t.Error("loaded under other overrides")
	}
	for i := range cache.Len() {
		changed := bytes.Clone(cache.Bytes())
		changed[i]++
		if !refused(changed, match.Overrides{}) || !refused(cache.Bytes()[:i], match.Overrides{}) {
			t.Fatalf("loaded with damage at byte %d", i)
		}
	}
}

// Package match gathers the spellings of one thing into a cluster, and says why.
// What a spelling means is left to a Kind.
package match

// Scores run from 0 to 1.
const (
	// Threshold is the lowest score that links two names.
	Threshold = 0.8
	// Doubt is how far from Threshold, on either side, a score deserves a person's look.
	Doubt = 0.1
)

// A Kind knows how one sort of thing is named. Its methods are pure, and are called from many goroutines.
type Kind interface {
	// Version names the kind and its rules. A cache made under another version is refused.
	Version() string
	// Key reduces a spelling to all that matters of it, in any encoding that Blocks and Compare can read.
	// Names with equal keys are the same unless their details differ. An empty key matches nothing.
	Key(text string) string
	// Blocks emits a few labels. Only keys that share a label are compared, and a label that more
	// than MaxBlock keys share is ignored. The slice may be reused once emit returns.
	Blocks(key string, emit func(label []byte))
	// Words emits the words of a key that are to be counted for Compare. It may emit none.
	Words(key string, emit func(word string))
	// Compare judges two keys, the same whichever comes first.
	Compare(a, b string, count Frequency) Verdict
	// Sketch sums up a key for MayBeClose, which spares most comparisons. That is false only
	// of keys whose score is below Threshold-Doubt.
	Sketch(key string) Sketch
	MayBeClose(a, b *Sketch) bool
}

// A Sketch means something only to the Kind that made it.
type Sketch [4]uint64

// MaxBlock bounds the comparisons made for one label, which keeps matching linear.
const MaxBlock = 48

// Frequency tells how many distinct keys hold a word, or for "" how many there are.
type Frequency func(word string) int

// A Verdict is what a Kind makes of two keys.
type Verdict struct {
	// Score links the keys from Threshold up. Lower scores rank candidates.
	Score float64
	// Conflict forbids the two to share a cluster, even by way of a third. A key that fits two
	// conflicting keys equally well joins neither.
	Conflict bool
	// Stated marks a link that one of the names declares, as in "formerly X". It may join keys that look unrelated.
	Stated bool
	// Reason is a short phrase such as "one letter differs". It is called for often: prefer constants.
	Reason string
}

// A Name is a spelling, with whatever else is known of the thing.
type Name struct {
	Text string
	// Identifiers are positional, one for each scheme, and empty where unknown.
	// Equal ones join names, and different ones keep them apart.
	Identifiers []string
	// Qualifiers are positional too. Different ones keep names apart, unless an identifier joins them.
	Qualifiers []string
}

// Overrides are a person's decisions, which outrank all else. Spellings are compared without
// regard to case or spacing.
type Overrides struct {
	// Merge lists groups of spellings that name one thing.
	Merge [][]string
	// Split lists groups of spellings of which no two name the same thing.
	Split [][]string
}

// A Candidate is a cluster that an outside name may belong to.
type Candidate struct {
	// Name is the position of the cluster's closest name.
	Name    int
	Cluster int
	Score   float64
	Reason  string
}

// A Pair is two names, by position, whose score is near Threshold.
type Pair struct {
	A, B   int
	Score  float64
	Reason string
	// Joined tells whether they share a cluster.
	Joined bool
}

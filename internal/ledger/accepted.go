package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
)

// FailureID names a failure by what failed, so that it keeps its name when it fails again.
func FailureID(subject []byte) string {
	sum := sha256.Sum256(subject)
	return hex.EncodeToString(sum[:8])
}

// FailureSet is failures' IDs as sorted numbers, since every step reads and writes them and there may be millions.
// It is never changed in place.
type FailureSet []uint64

// Has reports whether the set has the ID.
func (s FailureSet) Has(id string) bool {
	number, err := strconv.ParseUint(id, 16, 64)
	_, found := slices.BinarySearch(s, number)
	return found && err == nil
}

// With returns a set that has the IDs too.
func (s FailureSet) With(ids []string) FailureSet {
	if len(ids) == 0 {
		return s
	}
	all := append(make(FailureSet, 0, len(s)+len(ids)), s...)
	for _, id := range ids {
		if number, err := strconv.ParseUint(id, 16, 64); err == nil {
			all = append(all, number)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

package xpath

import (
	"regexp"
	"strings"
)

// masked blanks out quoted text, so that brackets and names can be searched for.
func masked(source string) string {
	return regexp.MustCompile(`"[^"]*"|'[^']*'`).ReplaceAllStringFunc(source, func(quoted string) string { return strings.Repeat("_", len(quoted)) })
}

// after gives the end of the predicate that opens at start.
func after(mask string, start int) int {
	for i, depth := start, 0; i < len(mask); i++ {
		switch mask[i] {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(mask)
}

// countedOnce puts [true()] before a step's first predicate if that calls last(). The engine counts
// what another predicate has kept once, but a bare step's siblings again for each of them.
func countedOnce(source string) string {
	mask, last := masked(source), regexp.MustCompile(`\blast\s*\(`)
	for i := len(mask) - 1; i > 0; i-- {
		if mask[i] == '[' && !strings.HasSuffix(strings.TrimSpace(mask[:i]), "]") && last.MatchString(mask[i:after(mask, i)]) {
			source = source[:i] + "[true()]" + source[i:]
		}
	}
	return source
}

// nearest is a path such as preceding-sibling::tr[th][1]/th, for which the engine would test every sibling from every row.
type nearest struct {
	move func(Navigator) bool
	// test selects a sibling itself if it is a match, and rest goes on from the nearest.
	test, rest *Expr
}

// Memo keeps, for one tree, the nearest match from each node that has been passed. The zero value is ready.
type Memo struct{ found map[search]Navigator }

type search struct {
	*nearest
	from uint64
}

// Reset makes m ready for another tree.
func (m *Memo) Reset() { m.found = nil }

// compileNearest returns nil for any other path.
func compileNearest(source string, empty Navigator) *nearest {
	mask := masked(source)
	step := regexp.MustCompile(`^\s*(?:\.\s*/\s*)?(preceding|following)-sibling::([\pL\w:.*-]+)\s*`).FindStringSubmatch(mask)
	if step == nil {
		return nil
	}
	test, at := "self::"+step[2], len(step[0])
	for {
		if !strings.HasPrefix(mask[at:], "[") {
			return nil
		}
		end := after(mask, at)
		predicate := source[at+1 : end-1]
		if at = len(mask) - len(strings.TrimLeft(mask[end:], " ")); strings.TrimSpace(predicate) == "1" {
			break
		}
		if e, err := Compile(predicate, empty); err != nil || e.Type == Number || regexp.MustCompile(`\b(last|position)\s*\(`).MatchString(predicate) {
			return nil
		}
		test += "[" + predicate + "]"
	}
	if at < len(mask) && mask[at] != '/' || strings.Contains(mask[at:], "|") {
		return nil
	}
	n := &nearest{move: Navigator.MoveToNext}
	if step[1] == "preceding" {
		n.move = Navigator.MoveToPrevious
	}
	var testErr, restErr error
	n.test, testErr = Compile(test, empty)
	if n.rest, restErr = Compile("."+source[at:], empty); testErr != nil || restErr != nil {
		return nil
	}
	return n
}

func (n *nearest) evaluate(at Navigator, memo *Memo, visit func(Navigator)) error {
	var passed []uint64
	found, known := memo.found[search{n, at.Identity()}]
	for !known {
		if passed = append(passed, at.Identity()); !n.move(at) {
			break
		}
		if _, err := n.test.run(at.Copy(), func(Navigator) { found, known = at, true }); err != nil {
			return err
		}
		if !known {
			found, known = memo.found[search{n, at.Identity()}]
		}
	}
	if memo.found == nil {
		memo.found = map[search]Navigator{}
	}
	for _, from := range passed {
		memo.found[search{n, from}] = found
	}
	if found == nil {
		return nil
	}
	_, err := n.rest.run(found.Copy(), visit)
	return err
}

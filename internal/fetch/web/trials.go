package web

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/container"
)

// smallBytes is the size under which trying a download on the format costs little beside its request.
const smallBytes = 8 << 10

// trials picks the downloads to try on the format at once, which reads them twice. A crawl that waits for its rate has the
// time for all. One that does not notes the sizes that have passed, and skips those until it has met an error page.
type trials struct {
	passed  sync.Map // of size class
	refused atomic.Bool
	// unreadable counts the downloads that the format refused at every attempt.
	unreadable atomic.Int32
}

func (t *trials) wants(content []byte) bool {
	if t.unreadable.Load() >= maxUnreadable {
		return false
	}
	if len(content) < smallBytes {
		return true
	}
	if len(content) > maxErrorPageSize || container.Recognise(content[:container.HeadSize]) {
		return false
	}
	_, passed := t.passed.Load(sizeClass(content))
	return !passed || t.refused.Load()
}

func (t *trials) note(content []byte, passed bool) {
	if passed {
		t.passed.Store(sizeClass(content), nil)
	} else {
		t.refused.Store(true)
	}
}

// sizeClass is the same for sizes within about 1%.
func sizeClass(content []byte) int { return int(100 * math.Log1p(float64(len(content)))) }

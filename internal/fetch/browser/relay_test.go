package browser

import (
	"errors"
	"net/http"
	"testing"

	"github.com/millrace/millrace/internal/fetch/httpclient"
)

func TestWhichFailedRequestsFailAPage(t *testing.T) {
	busy, gone := httpclient.Transient(httpclient.StatusError(http.StatusServiceUnavailable)), errors.New("no such host")
	for name, test := range map[string]struct {
		kind   string
		onSite bool
		err    error
		want   bool
	}{
		"its own data, unanswered":  {"XHR", true, gone, true},
		"data from a failing site":  {"Fetch", false, busy, true},
		"a script on a failing CDN": {"Script", false, busy, true},
		"a tracker that is gone":    {"Script", false, gone, false},
		"a stylesheet":              {"Stylesheet", true, busy, false},
	} {
		if got := leavesIncomplete(test.kind, test.onSite, test.err); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

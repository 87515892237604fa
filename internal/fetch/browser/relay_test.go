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
		kind, method string
		onSite       bool
		err          error
		want         bool
	}{
		"its own data, unanswered":  {"XHR", "GET", true, gone, true},
		"data from a failing site":  {"Fetch", "GET", false, busy, true},
		"a script on a failing CDN": {"Script", "GET", false, busy, true},
		"a tracker that is gone":    {"Script", "GET", false, gone, false},
		"a tracker that is failing": {"XHR", "POST", false, busy, false},
		"a stylesheet":              {"Stylesheet", "GET", true, busy, false},
	} {
		if got := leavesIncomplete(test.kind, test.method, test.onSite, test.err); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

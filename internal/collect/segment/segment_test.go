package segment

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/analytics-go/v3"
	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/collect/collecttest"
	"github.com/millrace/millrace/internal/testenv"
)

const key = collecttest.Key

func start(t *testing.T) *collecttest.Server {
	t.Parallel()
	server := collecttest.Start(t)
	Routes(server.Mux, server.Collector)
	return server
}

func post(t *testing.T, url, user, body string) (int, string) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if user != "" {
		request.SetBasicAuth(user, "")
	}
	if strings.HasPrefix(body, "\x1f\x8b") {
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func zipped(text string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = io.WriteString(writer, text)
	writer.Close()
	return buffer.String()
}

func expectOneOfEach(t *testing.T, server *collecttest.Server, library string) {
	t.Helper()
	valid, invalid := server.Events()
	var got []string
	for _, line := range valid {
		got = append(got, gjson.Get(line, "[id,subject,verb,object,data.total,data.plan]").Raw)
		if gjson.Get(line, "service").Str != library || strings.Contains(line, key) {
			t.Errorf("the wrong service, or the key, is in %s", line)
		}
	}
	slices.Sort(got)
	want := []string{
		`["1","u1","Order Completed","track",5]`, `["2","a1","identify","identify","pro"]`, `["3","u1","page","Home"]`,
		`["4","u1","screen","Cart"]`, `["5","u1","group","g1"]`, `["6","u1","alias","a1"]`,
	}
	if !slices.Equal(got, want) || len(invalid) > 0 {
		t.Errorf("got %s, and invalid %s", got, invalid)
	}
}

func TestSegmentsGoClientThroughARefusal(t *testing.T) {
	server := start(t)
	server.Refusals.Store(1)
	client, err := analytics.NewWithConfig(key, analytics.Config{Endpoint: server.URL, BatchSize: 6})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, message := range []analytics.Message{
		analytics.Track{MessageId: "1", UserId: "u1", Event: "Order Completed", Properties: analytics.Properties{"total": 5}},
		analytics.Identify{MessageId: "2", AnonymousId: "a1", Traits: analytics.Traits{"plan": "pro"}},
		analytics.Page{MessageId: "3", UserId: "u1", Name: "Home"},
		analytics.Screen{MessageId: "4", UserId: "u1", Name: "Cart"},
		analytics.Group{MessageId: "5", UserId: "u1", GroupId: "g1"},
		analytics.Alias{MessageId: "6", UserId: "u1", PreviousId: "a1"},
	} {
		if err := client.Enqueue(message); err != nil {
			t.Fatal(err)
		}
	}
	server.Await(func(valid []string) bool { return len(valid) >= 6 })
	expectOneOfEach(t, server, "analytics-go")
}

func TestSegmentsNodeClientThroughARefusal(t *testing.T) {
	const folder = "../../../clients/js/"
	node := testenv.Require(t, "node")
	testenv.Require(t, folder+"node_modules/.bin/tsc") // `npm ci` there installs Segment's client with it.
	server := start(t)
	server.Refusals.Store(1)
	if output, err := exec.CommandContext(t.Context(), node, folder+"testdata/segment.js", server.URL, key).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	expectOneOfEach(t, server, "@segment/analytics-node")
}

func TestRequests(t *testing.T) {
	const (
		good  = `{"type":"track","userId":"u","event":"e"}`
		keyed = `{"writeKey":"` + key + `","userId":7,"event":"e"}`
	)
	for _, c := range []struct {
		name, path, user, body string
		status, valid, invalid int
	}{
		{"key in the body", "track", "", keyed, 200, 1, 0},
		{"key in the messages", "b", "", `{"batch":[{"type":"page",` + keyed[1:] + `]}`, 200, 1, 0},
		{"gzip", "import/", key, zipped(`{"batch":[` + good + `,` + good + `]}`), 200, 2, 0},
		{"BOM and CRLF", "i", key, "\uFEFF{\r\n\"userId\": \"u\",\r\n\"traits\": {\r\n}}", 200, 1, 0},
		{"empty batch", "batch", key, `{"batch":[]}`, 200, 0, 0},
		{"malformed messages", "batch", key, `{"batch":[7,null,[` + good + `],{"type":"track","event":"e"},{"type":"track","userId":"u"},` +
			`{"userId":"u"},{"type":"group","userId":"u"},{"type":"page","userId":"u","timestamp":"soon"},` + good + `]}`, 200, 1, 8},
		{"cut short", "track", key, keyed[:len(keyed)-3], 200, 0, 1},
		{"no batch", "batch", key, `{"batch":7}`, 200, 0, 1},
		{"cut short with its key", "track", "", keyed[:len(keyed)-3], 400, 0, 0},
		{"wrong key", "track", "wrong", keyed, 401, 0, 0},
		{"no key", "track", "", good, 401, 0, 0},
		{"too large", "track", key, zipped(strings.Repeat(" ", maxBody) + good), 413, 0, 0},
		{"too much context", "batch", key, `{"context":{"a":"` + strings.Repeat("x", 1<<20) + `"},"batch":[` +
			strings.Repeat(`{"context":{"a":1}},`, 40) + good + `]}`, 413, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := start(t)
			status, answer := post(t, server.URL+"/v1/"+c.path, c.user, c.body)
			valid, invalid := server.Events()
			if status != c.status || gjson.Get(answer, "success").Bool() != (status == 200) || len(valid) != c.valid || len(invalid) != c.invalid {
				t.Errorf("got %d %s with valid %s and invalid %s", status, answer, valid, invalid)
			}
			if kept := strings.Join(slices.Concat(valid, invalid), ""); strings.Contains(kept, key) {
				t.Errorf("the key is kept in %s", kept)
			}
		})
	}
}

func TestSettingsSendAnSDKHere(t *testing.T) {
	server := start(t)
	for asked, want := range map[string]string{key: strings.TrimPrefix(server.URL, "http://") + "/v1", "wrong": ""} {
		response, err := http.Get(server.URL + "/v1/projects/" + asked + "/settings")
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if gjson.GetBytes(answer, `integrations.Segment\.io.apiHost`).Str != want || (response.StatusCode == http.StatusOK) != (want != "") {
			t.Errorf("%s: got %s %s", asked, response.Status, answer)
		}
	}
}

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestNothingOfAMessageIsLost(t *testing.T) {
	_, lines, err := delivery{receivedAt: noon}.decode("", []byte(`{"writeKey":"k","sequence":3,"integrations":{"All":true},
		"context":{"ip":"batch","app":{"name":"Shop"}},
		"batch":[{"type":"track","messageId":"m","userId":700000000000000001,"anonymousId":"a","event":"<Paid>","extra":1e400,
			"context":{"ip":"own","protocols":{"event_version":2}},"properties":{"n":700000000000000003, "price":1.10}}]}`))
	want := `{"id":"m","subject":"700000000000000001","verb":"<Paid>","object":"track","emitted_at":"2027-01-02T12:00:00Z",` +
		`"service":"Shop","version":"2","data":{"n":700000000000000003,"price":1.10},"segment":{"anonymousId":"a","batch":{"sequence":3},` +
		`"context":{"app":{"name":"Shop"},"ip":"own","protocols":{"event_version":2}},"event":"<Paid>","extra":1e400,` +
		`"integrations":{"All":true},"messageId":"m","type":"track","userId":700000000000000001}}` + "\n"
	if string(lines) != want || err != nil {
		t.Errorf("got %s, %v", lines, err)
	}
}

func TestClocks(t *testing.T) {
	const fast = `"sentAt":"2027-01-02T15:00:00Z","timestamp":"2027-01-02T14:50:00.5Z"`
	const slow = `"sentAt":"2027-01-02T09:00:00Z","timestamp":"2027-01-02T08:50:00Z"`
	for _, c := range []struct {
		times   string
		isRetry bool
		want    string
	}{
		{fast, false, "2027-01-02T11:50:00.5Z"},
		{fast, true, "2027-01-02T11:50:00.5Z"},
		{slow, false, "2027-01-02T11:50:00Z"},
		{slow, true, "2027-01-02T08:50:00Z"},
		{slow + `,"context":{"library":{"name":"analytics.js"}}`, true, "2027-01-02T11:50:00Z"},
		{slow + `,"context":{"library":{"name":"analytics-swift"}}`, false, "2027-01-02T08:50:00Z"},
		{slow + `,"context":{"library":{"name":"analytics-kotlin"}}`, false, "2027-01-02T08:50:00Z"},
		{fast + `,"originalTimestamp":"2027-01-02T14:00:00Z"`, false, "2027-01-02T14:50:00.5Z"},
		{`"sentAt":"1970-01-01T00:10:00Z","originalTimestamp":"1970-01-01T00:00:00Z"`, false, "2027-01-02T11:50:00Z"},
		{`"sentAt":"2027-01-02T11:59:58Z","timestamp":"2020-05-01T00:00:00Z"`, false, "2020-05-01T00:00:00Z"},
		{`"timestamp":"2015-2-02T00:30:08.276+0100"`, false, "2015-02-01T23:30:08.276Z"},
		{`"timestamp":null`, false, "2027-01-02T12:00:00Z"},
	} {
		_, line, _ := delivery{call: "track", receivedAt: noon, isRetry: c.isRetry}.decode(key, []byte("{"+c.times+"}"))
		if got := gjson.GetBytes(line, "emitted_at").Str; got != c.want {
			t.Errorf("%s: got %s, want %s", c.times, got, c.want)
		}
	}
}

func FuzzEveryLineIsAnObjectWithAnID(f *testing.F) {
	f.Add([]byte("{\"context\":{\"a\":1},\"batch\":[{\"type\":\"page\",\"context\":{\n}},[\n]]}"))
	f.Add([]byte("{\xff"))
	f.Fuzz(func(t *testing.T, body []byte) {
		_, lines, _ := delivery{receivedAt: noon}.decode(key, body)
		for line := range bytes.Lines(lines) {
			if objectOf(line).text("id") == "" {
				t.Errorf("got %q", line)
			}
		}
	})
}

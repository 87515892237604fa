package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/httptime"
)

// slackBytes is below the 4,000 characters past which Slack splits a message.
const slackBytes = 3900

// longestRetryAfter keeps one absurd answer from closing a channel for good.
const longestRetryAfter = 24 * time.Hour

var (
	// Slack's mentions and links are all written between angle brackets.
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// errorCode matches Slack's reasons, such as channel_is_archived. Any other answer may echo the URL.
	errorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+){1,8}$`)
)

// Slack is an incoming webhook.
type Slack struct {
	URL string `json:"url" required:"true" short:"true" doc:"The incoming webhook's URL."`
}

// Validate checks the URL.
func (s *Slack) Validate() error { return checkURL(s.URL) }

func (s *Slack) send(ctx context.Context, m message) error {
	body, err := json.Marshal(map[string]any{
		"text": m.text(slackBytes, slackEscaper.Replace), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	})
	if err != nil {
		return err
	}
	return post(ctx, s.URL, http.Header{}, body)
}

// Webhook is a URL that takes JSON.
type Webhook struct {
	URL    string `json:"url" required:"true" short:"true" doc:"Where to post."`
	Secret string `json:"secret" doc:"Signs each request with HMAC-SHA256."`
}

// Validate checks the URL.
func (w *Webhook) Validate() error { return checkURL(w.URL) }

func (w *Webhook) send(ctx context.Context, m message, now time.Time) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	header := http.Header{}
	if w.Secret != "" {
		timestamp := strconv.FormatInt(now.Unix(), 10)
		mac := hmac.New(sha256.New, []byte(w.Secret))
		mac.Write([]byte(timestamp + "."))
		mac.Write(body)
		header.Set("Millrace-Timestamp", timestamp)
		header.Set("Millrace-Signature", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	return post(ctx, w.URL, header, body)
}

// refusal is an answer other than success.
type refusal struct {
	status     int
	code       string
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return oneLine(fmt.Sprintf("the server answered %d %s %s", r.status, http.StatusText(r.status), r.code))
}

// A redirect would turn the POST into a GET, whose success delivers nothing.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post's errors hold no part of the address: some services put the credential in the host's name.
func post(ctx context.Context, address string, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(address), bytes.NewReader(body))
	if err != nil {
		return errors.New("the channel's url cannot be read")
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "millrace")
	answer, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil {
		return errors.New(strings.NewReplacer(request.URL.Host, "the host", request.URL.Hostname(), "the host").Replace(err.Error()))
	}
	defer answer.Body.Close()
	if answer.StatusCode/100 == 2 {
		return nil
	}
	refused := refusal{status: answer.StatusCode, retryAfter: min(httptime.RetryAfter(answer.Header), longestRetryAfter)}
	if said, _ := io.ReadAll(io.LimitReader(answer.Body, 100)); errorCode.Match(said) && !strings.Contains(address, string(said)) {
		refused.code = "(" + string(said) + ")"
	}
	return refused
}

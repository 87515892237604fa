package elastic

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/httptime"
	"github.com/millrace/millrace/internal/stall"
)

const (
	// A busy server is given about two minutes, and one that cannot be reached a few seconds.
	busyTries, unreachableTries = 14, 5
	longestPause                = 20 * time.Second
	longestAskedPause           = time.Minute
	largestReply                = 64 << 20
	longestReason               = 1000
)

// client talks to one server.
type client struct {
	server, authorization string
	http                  *http.Client
	secrets               *config.Secrets
	firstPause            time.Duration
}

func newClient(options *Options) *client {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: stall.Dial,
		MaxIdleConnsPerHost: parallel, IdleConnTimeout: 10 * time.Second,
	}
	if options.CAFile != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(options.CAFile.Content)
	}
	// A redirect would turn a POST into a GET, or take the documents elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c := &client{http: &http.Client{Transport: transport, CheckRedirect: stay}, secrets: &config.Secrets{}, firstPause: 200 * time.Millisecond}
	c.server, _ = options.place()
	var secret string
	c.authorization, secret = options.credentials()
	_, sent, _ := strings.Cut(c.authorization, " ")
	c.secrets.Remember("auth", secret)
	c.secrets.Remember("auth", sent)
	return c
}

// refusal is an answer other than success, to a request or to one item of it.
type refusal struct {
	status int
	reason string
	// pause is what a Retry-After header asked for.
	pause time.Duration
}

func (r *refusal) Error() string {
	message := strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", r.status, http.StatusText(r.status), r.reason), ": ")
	switch {
	case r.status == http.StatusUnauthorized:
		message += "; check auth"
	case r.status < http.StatusBadRequest:
		message += "; give the address that it redirects to"
	}
	return message
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}

func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// cause is an error as the engines spell it.
type cause struct {
	Type     string `json:"type"`
	Reason   string `json:"reason"`
	CausedBy *cause `json:"caused_by"`
}

// explain makes the "error" of a reply into a line without secrets.
func (c *client) explain(raw json.RawMessage) string {
	var text string
	var first cause
	if json.Unmarshal(raw, &first) == nil {
		text = first.Type
		for each := &first; each != nil; each = each.CausedBy {
			text = strings.TrimSuffix(text+": "+each.Reason, ": ")
		}
	} else {
		text = string(raw)
	}
	text = c.secrets.Redact(text)
	return strings.ToValidUTF8(text[:min(len(text), longestReason)], "")
}

// patient lengthens a pause to what the server last asked for, up to longestAskedPause.
type patient struct {
	*backoff.ExponentialBackOff
	asked time.Duration
}

func (p *patient) NextBackOff() time.Duration {
	return max(p.ExponentialBackOff.NextBackOff(), min(p.asked, longestAskedPause))
}

// retry repeats try while the server is busy or out of reach.
func (c *client) retry(ctx context.Context, try func() error) error {
	pauses := &patient{ExponentialBackOff: backoff.NewExponentialBackOff()}
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = c.firstPause, 2, min(longestPause, 100*c.firstPause)
	unreached := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := try()
		pauses.asked = 0
		if refused, ok := errors.AsType[*refusal](err); ok {
			pauses.asked = refused.pause
		}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return struct{}{}, backoff.Permanent(fmt.Errorf("%w; if a private authority signed it, set ca_file", err))
		}
		_, lost := errors.AsType[*url.Error](err)
		if lost {
			unreached++
		}
		if err == nil || isBusy(statusOf(err)) || lost && unreached < unreachableTries {
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(busyTries))
	return err
}

// call sends request, if any, as JSON, with retries.
func (c *client) call(ctx context.Context, method, path string, request, reply any) (err error) {
	var body []byte
	if request != nil {
		if body, err = json.Marshal(request); err != nil {
			return err
		}
	}
	return c.retry(ctx, func() error { return c.once(ctx, method, path, "application/json", body, reply) })
}

func (c *client) once(ctx context.Context, method, path, contentType string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.server+"/"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", contentType)
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
	if response.StatusCode >= http.StatusMultipleChoices {
		var failed struct{ Error, Message json.RawMessage }
		// A proxy's page is not JSON, and its status says enough.
		_ = json.Unmarshal(answer, &failed)
		return &refusal{response.StatusCode, cmp.Or(c.explain(failed.Error), c.explain(failed.Message)), httptime.RetryAfter(response.Header)}
	}
	if err != nil {
		return &url.Error{Op: method, URL: c.server, Err: err}
	}
	if json.Unmarshal(answer, cmp.Or[any](reply, &struct{}{})) != nil {
		return c.notAnEngine()
	}
	return nil
}

func (c *client) notAnEngine() error {
	return fmt.Errorf("%s does not answer as Elasticsearch or OpenSearch does: check the address", c.server)
}

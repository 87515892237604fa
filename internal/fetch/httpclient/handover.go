package httpclient

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/config"
)

// Handover is what a client in another process must know to be as careful as this one. It holds no secret.
type Handover struct {
	// Reaches has what the named hosts first resolved to, in the order of their names.
	Reaches []reach
	// Scrubbed names the variables that have been sent as secrets.
	Scrubbed []string
}

// Secrets returns what Conceal was given.
func (o *Options) Secrets() *config.Secrets { return o.secrets }

// HasSession reports whether the client holds what another could not share: a cookie, or a token that was issued to it.
func (c *Client) HasSession() bool { return c.hasCookies.Load() || c.credentials.grant != nil }

// HandOver describes the client, and the scrubbing under ctx.
func (c *Client) HandOver(ctx context.Context) Handover {
	h := Handover{Scrubbed: Sent(ctx).Variables()}
	for _, host := range slices.Sorted(maps.Keys(c.guard.named)) {
		h.Reaches = append(h.Reaches, c.guard.reachOf(ctx, host))
	}
	return h
}

// TakeOver goes on from a client that has made the earlier requests. It needs a ctx from Scrubbing.
func (c *Client) TakeOver(ctx context.Context, h Handover, earlier []Request) error {
	hosts := slices.Sorted(maps.Keys(c.guard.named))
	if len(hosts) != len(h.Reaches) {
		return errors.New("this worker has other hosts for the source: give every worker the same project and variables")
	}
	for i, host := range hosts {
		if h.Reaches[i] != unresolved {
			c.guard.reaches.Store(host, h.Reaches[i])
		}
	}
	sent := Sent(ctx)
	for _, name := range h.Scrubbed {
		sent.AddVariable(name)
	}
	noteCredentials(sent, c.credentials.header, c.credentials.secrets...)
	for _, request := range earlier {
		noteRequest(sent, request)
	}
	return nil
}

package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/millrace/millrace/internal/config"
)

const (
	// DefaultAddress is on loopback.
	DefaultAddress = "127.0.0.1:8470"
	// TokenVariable is the environment variable that holds the token.
	TokenVariable = "MILLRACE_TOKEN"

	tokenAdvice    = "export " + TokenVariable + "=$(openssl rand -hex 24)"
	minTokenLength = 16
)

// Access says where a server listens, and who may use it.
type Access struct {
	Address string
	// Hosts are the names that it answers to, besides localhost and IP addresses.
	Hosts []string
	// Token may be empty on loopback, where the server then makes its own.
	Token string
	// Fictional data needs no token on loopback.
	Fictional bool
}

// Listener is a bound address whose Access has been found safe.
type Listener struct {
	net.Listener
	access Access
}

// Listen refuses, before it binds anything, whatever could open the project to others without a good token.
func Listen(ctx context.Context, access Access) (*Listener, error) {
	access.Token = strings.TrimSpace(access.Token)
	address, err := access.check()
	if err != nil {
		return nil, err
	}
	bound, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%w: stop what is using it, or choose another port with --listen", err)
	} else if err != nil {
		return nil, err
	}
	return &Listener{bound, access}, nil
}

// URL is where the local user finds the server.
func (l *Listener) URL() string {
	host, port, _ := net.SplitHostPort(l.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func (a Access) hosts() []string { return append(slices.Clone(a.Hosts), a.Address) }

func (a Access) check() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", a.Address)
	if err != nil {
		return nil, config.Errorf("--listen takes HOST:PORT, such as %s: %v", DefaultAddress, err)
	}
	for _, host := range a.Hosts {
		if !regexp.MustCompile(`^[\w.-]+(:\d+)?$`).MatchString(host) {
			return nil, config.Errorf("--host takes a name alone, such as data.example.org, not %q", host)
		}
	}
	switch {
	case a.Token != "" && isGuessable(a.Token):
		return nil, config.Errorf("%s could be guessed: it needs at least %d random characters. Try: %s", TokenVariable, minTokenLength, tokenAdvice)
	case a.Token == "" && !address.IP.IsLoopback():
		return nil, config.Errorf("other machines can reach %q, so the server needs a token. Try: %s", a.Address, tokenAdvice)
	case a.Token == "" && len(a.Hosts) > 0:
		return nil, config.Errorf("--host lets others reach the server, so it needs a token. Try: %s", tokenAdvice)
	}
	return address, nil
}

var placeholders = regexp.MustCompile(`password|change|secret|token|millrace|admin|example|replace|your|here|qwerty(uiop)?|[-_ ]`)

// isGuessable finds tokens that are short, or are little but repeats, runs such as "abcd", and the words of placeholders.
func isGuessable(token string) bool {
	const minSurprises = 7
	if len(token) < minTokenLength {
		return true
	}
	token = token[:1+strings.Index((token + token)[1:], token)]
	surprises, last := 0, rune(0)
	for _, c := range placeholders.ReplaceAllString(strings.ToLower(token), "") {
		if c < last-1 || c > last+1 {
			surprises++
		}
		last = c
	}
	return surprises < minSurprises
}

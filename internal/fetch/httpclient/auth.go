package httpclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/millrace/millrace/internal/config"
)

// Auth is one way to sign in.
type Auth struct {
	config.OneOf
	Token  *Token  `json:"token,omitempty" doc:"A token for the Authorization header."`
	Basic  *Basic  `json:"basic,omitempty" doc:"A user name and a password."`
	OAuth2 *OAuth2 `json:"oauth2,omitempty" doc:"OAuth2 client credentials."`
}

// Token is a fixed token.
type Token struct {
	Value  string `json:"value" required:"true" short:"true" doc:"The token."`
	Scheme string `json:"scheme,omitempty" default:"Bearer" doc:"The word before it."`
}

// Validate checks that the token fits in a header.
func (t *Token) Validate() error {
	if strings.TrimSpace(t.Value) == "" || !httpguts.ValidHeaderFieldValue(t.header()) {
		return errors.New("token must be one line, and not empty")
	}
	return nil
}

func (t *Token) header() string { return cmp.Or(t.Scheme, "Bearer") + " " + strings.TrimSpace(t.Value) }

// Basic is HTTP basic authentication.
type Basic struct {
	User     string `json:"user" required:"true" doc:"The user name."`
	Password string `json:"password,omitempty" doc:"The password."`
}

// OAuth2 is the client-credentials grant.
type OAuth2 struct {
	TokenURL     string             `json:"token_url" required:"true" doc:"Where tokens are issued."`
	ClientID     string             `json:"client_id" required:"true" doc:"The client's identifier."`
	ClientSecret string             `json:"client_secret" required:"true" doc:"The client's secret, sent only to token_url."`
	Scopes       []string           `json:"scopes,omitempty" doc:"The scopes to ask for."`
	Params       config.Map[string] `json:"params,omitempty" doc:"More fields for the token request, such as audience."`
}

// Validate checks the address.
func (o *OAuth2) Validate() error {
	if _, err := parseStart(o.TokenURL); err != nil {
		return fmt.Errorf("token_%w", err)
	}
	return nil
}

// credentials are what only the start URL's origin is sent.
type credentials struct {
	header http.Header
	// secrets are those that the headers do not show as they are.
	secrets []string
	grant   *clientcredentials.Config
	issuer  *http.Client

	mu     sync.Mutex
	token  *oauth2.Token
	denied error // kept, as repeating a wrong secret can lock the account
}

func newCredentials(user *url.Userinfo, options Options, guard *guard) *credentials {
	c := &credentials{header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		c.useBasic(Basic{User: user.Username(), Password: password})
	}
	for _, header := range options.Headers {
		c.header.Set(header.Key, strings.TrimSpace(header.Value))
	}
	// Copied from a browser, it would invite encodings that are then archived undecoded.
	c.header.Del("Accept-Encoding")
	switch auth := options.Auth; {
	case auth == nil:
	case auth.Token != nil:
		c.header.Set("Authorization", auth.Token.header())
	case auth.Basic != nil:
		c.useBasic(*auth.Basic)
	case auth.OAuth2 != nil:
		c.useOAuth2(*auth.OAuth2, guard)
	}
	return c
}

func (c *credentials) useBasic(basic Basic) {
	c.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(basic.User+":"+basic.Password)))
	// Without a password, the user name is an API key.
	c.secrets = append(c.secrets, cmp.Or(basic.Password, basic.User))
}

func (c *credentials) useOAuth2(options OAuth2, guard *guard) {
	if issuer, err := parseStart(options.TokenURL); err == nil {
		guard.name(issuer.Hostname())
	}
	c.secrets = append(c.secrets, options.ClientSecret)
	c.grant = &clientcredentials.Config{
		TokenURL: options.TokenURL, ClientID: options.ClientID, ClientSecret: options.ClientSecret,
		Scopes: options.Scopes, EndpointParams: url.Values{},
	}
	for _, param := range options.Params {
		c.grant.EndpointParams.Set(param.Key, param.Value)
	}
	c.issuer = &http.Client{
		Transport: guard, Timeout: stallTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (c *credentials) addTo(ctx context.Context, header http.Header) error {
	sent := Sent(ctx)
	maps.Copy(header, c.header)
	noteCredentials(sent, c.header, c.secrets...)
	if c.grant == nil {
		return nil
	}
	token, err := c.currentToken(ctx)
	if err == nil {
		header.Set("Authorization", authorization(token))
		noteCredentials(sent, nil, token.AccessToken)
	}
	return err
}

func authorization(token *oauth2.Token) string { return token.Type() + " " + token.AccessToken }

func (c *credentials) currentToken(ctx context.Context) (*oauth2.Token, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.denied != nil || c.token.Valid() {
		return c.token, c.denied
	}
	token, err := c.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, c.issuer))
	if err != nil {
		if err = explainGrant(err); !IsTransient(err) {
			c.denied = err
		}
		return nil, err
	}
	c.token = token
	return token, nil
}

// explainGrant leaves out the issuer's own words, which may repeat the secret.
func explainGrant(err error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := StatusError(refused.Response.StatusCode)
		if !status.mayPass() {
			return fmt.Errorf("token_url gives no token (%s); check client_id, client_secret and scopes",
				strings.TrimSpace(status.Error()+" "+refused.ErrorCode))
		}
		err = errors.New(status.Error())
	} else if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return Transient(fmt.Errorf("token_url gives no token: %w", err))
}

// expire drops the token that a refused request was sent with, and reports whether another can be had.
func (c *credentials) expire(sent http.Header) bool {
	if c.grant == nil || sent.Get("Authorization") == "" {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token != nil && authorization(c.token) == sent.Get("Authorization") {
		c.token = nil
	}
	return true
}

package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	sessionTime = 7 * 24 * time.Hour
	linkTime    = time.Hour
	// storeWait is how long a page waits for the store to say whether a session has ended.
	storeWait = 2 * time.Second
)

// SessionStore keeps the sessions that have not ended, for every server of a project. Losing it signs everyone out.
type SessionStore interface {
	Add(ctx context.Context, key string, expires time.Time) error
	// Expiry is in the past for a key that is not kept.
	Expiry(ctx context.Context, key string) (time.Time, error)
	Remove(ctx context.Context, key string) error
}

// sessions are stored under their cookie's signature, so the store signs nobody in, and a new token ends them all.
type sessions struct {
	token string
	store SessionStore
	// lastSeen has the expiry that the store last gave for a key, which holds while the store is away.
	lastSeen sync.Map
}

func sign(token, purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose + "." + text))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// keyOf is empty unless the request has a cookie that a server with this token gave out.
func (s *sessions) keyOf(r *http.Request) string {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil || s.store == nil {
		return ""
	}
	id, seal, _ := strings.Cut(cookie.Value, ".")
	if !hmac.Equal([]byte(seal), []byte(sign(s.token, "cookie", id))) {
		return ""
	}
	return sign(s.token, "session", id)
}

func (s *sessions) has(r *http.Request) bool {
	key := s.keyOf(r)
	if key == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeWait)
	defer cancel()
	expires, err := s.store.Expiry(ctx, key)
	if err == nil {
		s.lastSeen.Store(key, expires)
	} else {
		seen, _ := s.lastSeen.Load(key)
		expires, _ = seen.(time.Time)
	}
	return time.Now().Before(expires)
}

func (s *sessions) start(w http.ResponseWriter, r *http.Request) error {
	if s.store == nil {
		return Errorf(http.StatusServiceUnavailable, "this server keeps no sessions")
	}
	id := rand.Text()
	err := s.store.Add(r.Context(), sign(s.token, "session", id), time.Now().Add(sessionTime))
	if err == nil {
		setCookie(w, r, id+"."+sign(s.token, "cookie", id), int(sessionTime.Seconds()))
	}
	return err
}

// end leaves the cookie if the store fails, so that the browser can try again.
func (s *sessions) end(w http.ResponseWriter, r *http.Request) error {
	if key := s.keyOf(r); key != "" {
		if err := s.store.Remove(r.Context(), key); err != nil {
			return err
		}
		s.lastSeen.Delete(key)
	}
	setCookie(w, r, "", -1)
	return nil
}

// SignInLink is a path that signs a browser in for the next hour. It does not give the token away, so a log may have it.
func SignInLink(token string) string {
	expiry := strconv.FormatInt(time.Now().Add(linkTime).Unix(), 10)
	return "/signin?code=" + expiry + "." + sign(token, "link", expiry)
}

func isGoodCode(token, code string) bool {
	expiry, seal, _ := strings.Cut(code, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	return err == nil && seconds >= time.Now().Unix() && hmac.Equal([]byte(seal), []byte(sign(token, "link", expiry)))
}

// cookieName has the port, because browsers share cookies among a host's servers.
func cookieName(r *http.Request) string { return "millrace" + (&url.URL{Host: r.Host}).Port() }

func setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// The browser's Origin tells of HTTPS even when a proxy has ended it.
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

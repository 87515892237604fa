package server

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/filelock"
)

// ownToken is the token of a server that was given none. Nothing in a request tells the local user from a tunnel to
// loopback, but only the user can read this file.
func ownToken(ctx context.Context, stateDir string) (string, error) {
	path := filepath.Join(stateDir, "token")
	release, err := filelock.Acquire(ctx, path+".lock", nil)
	if err != nil {
		return "", err
	}
	defer release()
	kept, err := os.ReadFile(path)
	if token := strings.TrimSpace(string(kept)); !isGuessable(token) {
		return token, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	token := rand.Text()
	return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
}

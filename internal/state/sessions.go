package state

import (
	"context"
	"time"
)

// Sessions keeps the browsers that are signed in, for every server of a project.
type Sessions struct{ db *DB }

// OpenSessions prepares their table.
func OpenSessions(ctx context.Context, db *DB) (Sessions, error) {
	return Sessions{db}, db.Migrate(ctx, "sessions", "create table sessions (key text primary key, expires bigint not null)")
}

// Add keeps a session until it expires, and drops those that have.
func (s Sessions) Add(ctx context.Context, key string, expires time.Time) error {
	_, err := s.db.ExecContext(ctx, "delete from sessions where expires < $1", time.Now().Unix())
	if err == nil {
		_, err = s.db.ExecContext(ctx, "insert into sessions values ($1, $2)", key, expires.Unix())
	}
	return err
}

// Expiry is long past for a session that is not kept.
func (s Sessions) Expiry(ctx context.Context, key string) (time.Time, error) {
	var seconds int64
	err := s.db.QueryRowContext(ctx, "select coalesce(max(expires), 0) from sessions where key = $1", key).Scan(&seconds)
	return time.Unix(seconds, 0), err
}

// Remove ends a session.
func (s Sessions) Remove(ctx context.Context, key string) error {
	_, err := s.db.ExecContext(ctx, "delete from sessions where key = $1", key)
	return err
}

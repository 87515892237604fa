package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const untranslatable = "22P05"

// session is a connection whose errors are fit to show.
type session struct{ conn *pgx.Conn }

// Exec takes several statements if there are no args, and counts the rows of the last.
func (s session) Exec(ctx context.Context, statement string, args ...any) (int64, error) {
	tag, err := s.conn.Exec(ctx, statement, args...)
	return tag.RowsAffected(), s.explain(ctx, err)
}

// execAll runs statements in one round trip.
func (s session) execAll(ctx context.Context, statements ...string) error {
	_, err := s.Exec(ctx, strings.Join(statements, ";\n"))
	return err
}

// scan reads the one row of a query.
func (s session) scan(ctx context.Context, query string, args []any, into ...any) error {
	return s.explain(ctx, s.conn.QueryRow(ctx, query, args...).Scan(into...))
}

// tidy runs a statement that frees something. If that fails it ends the session, which frees everything.
func (s session) tidy(statement string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if _, err := s.conn.Exec(ctx, statement); err != nil {
		s.conn.Close(ctx)
	}
}

func (s session) close() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	s.conn.Close(ctx)
}

func (s session) explain(ctx context.Context, err error) error {
	var refusal *pgconn.PgError
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case s.conn.IsClosed():
		return fmt.Errorf("lost the connection to PostgreSQL; try again once the server is back: %w", err)
	case !errors.As(err, &refusal):
		return err
	case refusal.Code == untranslatable && s.conn.PgConn().ParameterStatus("server_encoding") != "UTF8":
		return fmt.Errorf("%w; this database cannot hold all text: use one made with `create database … template template0 encoding 'UTF8'`", serverError{refusal})
	default:
		return serverError{refusal}
	}
}

// serverError shows the detail that pgx leaves out, which names the key or the view at fault.
type serverError struct{ cause *pgconn.PgError }

func (e serverError) Error() string {
	message := e.cause.Message
	if e.cause.Detail != "" {
		message += ": " + strings.ReplaceAll(e.cause.Detail, "\n", "; ")
	}
	// The hint to cascade would have users drop more than they mean to.
	if e.cause.Hint != "" && !strings.Contains(e.cause.Hint, "CASCADE") {
		message += " (" + e.cause.Hint + ")"
	}
	return message
}

func (e serverError) Unwrap() error { return e.cause }

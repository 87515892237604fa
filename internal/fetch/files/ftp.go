package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/textproto"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jlaffaye/ftp"
)

// ftpServer has names from the folder that a login starts in.
type ftpServer struct {
	link[*ftp.ServerConn]
	home     string
	unopened unopenedFolder
}

// unopenedFolder overhears the conversation, because vsftpd lists a folder that it cannot read
// as empty, with a code of success, and the client drops the reply's text.
type unopenedFolder struct{ heard bool }

func (u *unopenedFolder) Write(p []byte) (int, error) {
	u.heard = u.heard || bytes.Contains(p, []byte("226 Transfer done (but failed to open directory)"))
	return len(p), nil
}

func (o *Options) openFTP(ctx context.Context, dir string, at origin) (store, error) {
	implicit := at.scheme == "ftps" && (o.TLS == "implicit" || o.TLS == "" && strings.HasSuffix(at.host, ":990"))
	address := at.address("21")
	if implicit {
		address = at.address("990")
	}
	var secure *tls.Config
	if at.scheme == "ftps" {
		host, _, _ := net.SplitHostPort(address)
		// Servers insist that a data connection resumes the control connection's session.
		secure = &tls.Config{ServerName: host, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	}
	if secure != nil && o.CAFile != "" {
		certificates, err := os.ReadFile(settingsFile(dir, o.CAFile))
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("ca_file %s holds no PEM certificate", o.CAFile)
		}
	}
	server := &ftpServer{}
	server.ctx, server.broken = ctx, func(err error) bool { return replyCode(err) < 500 && !errors.Is(err, ftp.ErrInvalidCommand) }
	server.connect = func(ctx context.Context) (*ftp.ServerConn, error) {
		client, err := ftp.Dial(address, append(ftpDialing(ctx, secure, implicit), ftp.DialWithDebugOutput(&server.unopened))...)
		if err == nil {
			err = client.Login(cmp.Or(at.user, "anonymous"), cmp.Or(at.password, "anonymous@"))
		}
		if err == nil {
			server.home, err = client.CurrentDir()
		}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return nil, fmt.Errorf("%w; if the server has its own authority, set ca_file", err)
		}
		return client, server.check(err)
	}
	return server, nil
}

func ftpDialing(ctx context.Context, secure *tls.Config, implicit bool) []ftp.DialOption {
	wrap := implicit
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(_, address string) (net.Conn, error) {
		conn, err := dial(ctx, address)
		if err == nil && wrap {
			conn = tls.Client(conn, secure)
		}
		// The client itself upgrades an explicit control connection. Those that follow carry data.
		wrap = secure != nil
		return conn, err
	})}
	if implicit {
		return append(options, ftp.DialWithTLS(secure))
	} else if secure != nil {
		return append(options, ftp.DialWithExplicitTLS(secure))
	}
	return options
}

func replyCode(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}

func (s *ftpServer) Stat(name string) (entry, error) {
	client, err := s.get()
	if err != nil {
		return entry{}, err
	}
	full := path.Join(s.home, name)
	if err := s.check(client.ChangeDir(full)); replyCode(err) < 500 {
		return entry{name: path.Base(name), kind: fs.ModeDir}, err
	}
	size, err := client.FileSize(full)
	if replyCode(err) == ftp.StatusFileUnavailable {
		return entry{}, s.absentOr(name, err)
	}
	// An old server has neither SIZE nor MDTM.
	var modified time.Time
	if (err == nil || replyCode(err) >= 500) && client.IsGetTimeSupported() {
		modified, err = client.GetTime(full)
	}
	if _, odd := errors.AsType[*time.ParseError](err); odd || replyCode(err) >= 500 {
		err = nil
	}
	return serverEntry(path.Base(name), 0, size, modified), s.check(err)
}

// absentOr looks in the parent folder, since FTP has one code for what is missing and what is forbidden.
func (s *ftpServer) absentOr(name string, refusal error) error {
	if name = path.Clean(name); name == "/" {
		return refusal
	}
	siblings, err := s.ReadDir(path.Dir(name))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(siblings, func(e entry) bool { return e.name == path.Base(name) }) {
		return refusal
	}
	return fs.ErrNotExist
}

// ReadDir enters the folder first: many servers list a missing one as empty, or take its name for a glob.
func (s *ftpServer) ReadDir(name string) (entries []entry, _ error) {
	client, err := s.get()
	if err != nil {
		return nil, err
	}
	if err := s.check(client.ChangeDir(path.Join(s.home, name))); replyCode(err) >= 500 {
		return nil, s.absentOr(name, err)
	} else if err != nil {
		return nil, err
	}
	s.unopened.heard = false
	described, err := client.List("")
	if err != nil {
		return nil, s.check(err)
	}
	if s.unopened.heard {
		return nil, fs.ErrPermission
	}
	// The client drops the lines that it cannot parse, so the bare names are asked for too.
	names, err := client.NameList("")
	if code := replyCode(err); err != nil && code != ftp.StatusFileActionIgnored && code < 500 {
		return nil, s.check(err)
	}
	known := map[string]bool{".": true, "..": true, "/": true}
	add := func(name string, kind fs.FileMode) {
		if name = path.Base(name); !known[name] {
			known[name], entries = true, append(entries, entry{name: name, kind: kind})
		}
	}
	for _, item := range described {
		// MLSD may list the folder itself, under its whole path.
		if !strings.Contains(item.Name, "/") {
			add(item.Name, map[ftp.EntryType]fs.FileMode{ftp.EntryTypeFolder: fs.ModeDir, ftp.EntryTypeLink: fs.ModeSymlink}[item.Type])
		}
	}
	for _, bare := range names {
		if known[path.Base(bare)] {
			continue
		}
		if err := s.check(client.ChangeDir(path.Join(s.home, name, path.Base(bare)))); isTransient(err) {
			return nil, err
		} else if err == nil {
			add(bare, fs.ModeDir)
		} else {
			add(bare, 0)
		}
	}
	return entries, nil
}

func (s *ftpServer) Open(name string, offset int64) (io.ReadCloser, error) {
	client, err := s.get()
	if err != nil {
		return nil, err
	}
	response, err := client.RetrFrom(path.Join(s.home, name), uint64(offset))
	if err != nil {
		return nil, s.check(err)
	}
	return transfer{response, func() error { return s.check(response.Close()) }}, nil
}

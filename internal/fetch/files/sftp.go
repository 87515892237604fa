package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// readAhead lets the client have many requests under way, which a distant server needs.
const readAhead = 2 << 20

// sftpServer has absolute names, except for those under /~/, the login's own folder.
type sftpServer struct{ link[*sftp.Client] }

func (o *Options) openSFTP(ctx context.Context, dir string, at origin) (store, error) {
	verify, err := o.hostKeyCheck(dir)
	if err != nil {
		return nil, err
	}
	login, err := o.sshLogin(dir, at.password)
	if err != nil {
		return nil, err
	}
	server := &sftpServer{}
	server.ctx, server.broken = ctx, func(err error) bool {
		_, refused := errors.AsType[*sftp.StatusError](err)
		return !refused && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)
	}
	server.connect = func(ctx context.Context) (*sftp.Client, error) {
		connection, err := dialSSH(ctx, at.address("22"), ssh.ClientConfig{User: at.user, Auth: login}, verify)
		if err != nil {
			return nil, err
		}
		client, err := sftp.NewClient(connection)
		return client, server.check(err)
	}
	return server, nil
}

func (o *Options) sshLogin(dir, password string) ([]ssh.AuthMethod, error) {
	byPassword := []ssh.AuthMethod{ssh.Password(password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return slices.Repeat([]string{password}, len(questions)), nil
	})}
	if o.KeyFile == "" {
		return byPassword, nil
	}
	key, err := os.ReadFile(settingsFile(dir, o.KeyFile))
	if err != nil {
		// The option may hold the key itself, by mistake.
		return nil, fmt.Errorf("cannot read the file that key_file names: %s", reason(err))
	}
	signer, err := ssh.ParsePrivateKey(key)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		// A passphrase is never sent to the server.
		signer, err = ssh.ParsePrivateKeyWithPassphrase(key, []byte(password))
		password = ""
	}
	if err != nil {
		return nil, fmt.Errorf("key_file needs a private key in OpenSSH or PEM form, with any passphrase in password: %w", err)
	}
	if password == "" {
		byPassword = nil
	}
	return append([]ssh.AuthMethod{ssh.PublicKeys(signer)}, byPassword...), nil
}

func (o *Options) hostKeyCheck(dir string) (ssh.HostKeyCallback, error) {
	if fingerprint := strings.TrimSpace(o.HostKey); fingerprint != "" {
		if pinned, _, _, _, err := ssh.ParseAuthorizedKey([]byte(fingerprint)); err == nil {
			fingerprint = ssh.FingerprintSHA256(pinned)
		} else if !strings.HasPrefix(fingerprint, "SHA256:") {
			return nil, errors.New("host_key is a public key, such as ssh-ed25519 AAAA…, or a SHA256: fingerprint")
		}
		return func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if ssh.FingerprintSHA256(key) != strings.TrimRight(fingerprint, "=") {
				return errors.New("it differs from host_key")
			}
			return nil
		}, nil
	}
	check, err := knownhosts.New(settingsFile(dir, cmp.Or(o.KnownHosts, "~/.ssh/known_hosts")))
	if errors.Is(err, fs.ErrNotExist) && o.KnownHosts == "" {
		return knownhosts.New()
	}
	return check, err
}

// dialSSH tries each kind of key that the server has, since the user may know it by any one.
func dialSSH(ctx context.Context, address string, config ssh.ClientConfig, verify ssh.HostKeyCallback) (*ssh.Client, error) {
	var unknown error
	config.HostKeyAlgorithms = []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	}
	for len(config.HostKeyAlgorithms) > 0 {
		refused := ""
		config.HostKeyCallback = func(host string, remote net.Addr, key ssh.PublicKey) error {
			err := verify(host, remote, key)
			if err != nil {
				refused = key.Type()
				unknown = cmp.Or(unknown, fmt.Errorf("the server's key %s is not trusted (%w); once its owner confirms it, set host_key to it", ssh.FingerprintSHA256(key), err))
			}
			return err
		}
		conn, err := dial(ctx, address)
		if err != nil {
			return nil, err
		}
		secured, channels, requests, err := ssh.NewClientConn(conn, address, &config)
		_, disjoint := errors.AsType[*ssh.AlgorithmNegotiationError](err)
		switch {
		case err == nil:
			return ssh.NewClient(secured, channels, requests), nil
		case disjoint:
			return nil, cmp.Or(unknown, err)
		case strings.Contains(err.Error(), "unable to authenticate"):
			return nil, errors.New("the server refused the login; check user, and password or key_file")
		case refused == "":
			return nil, transient{err}
		}
		config.HostKeyAlgorithms = slices.DeleteFunc(slices.Clone(config.HostKeyAlgorithms), func(algorithm string) bool {
			return algorithm == refused || strings.Contains(algorithm, "rsa") && refused == ssh.KeyAlgoRSA
		})
	}
	return nil, unknown
}

func sftpPath(name string) string {
	if rest, ok := strings.CutPrefix(name, "/~/"); ok {
		return "./" + rest
	}
	return name
}

func sftpEntry(info fs.FileInfo) entry {
	return serverEntry(info.Name(), info.Mode().Type(), info.Size(), info.ModTime())
}

func (s *sftpServer) Stat(name string) (entry, error) {
	client, err := s.get()
	if err != nil {
		return entry{}, err
	}
	info, err := client.Stat(sftpPath(name))
	if err != nil {
		return entry{}, s.check(err)
	}
	return sftpEntry(info), nil
}

func (s *sftpServer) ReadDir(name string) (entries []entry, _ error) {
	client, err := s.get()
	if err != nil {
		return nil, err
	}
	infos, err := client.ReadDir(sftpPath(name))
	for _, info := range infos {
		entries = append(entries, sftpEntry(info))
	}
	return entries, s.check(err)
}

func (s *sftpServer) Open(name string, offset int64) (io.ReadCloser, error) {
	client, err := s.get()
	if err != nil {
		return nil, err
	}
	file, err := client.Open(sftpPath(name))
	if err != nil {
		return nil, s.check(err)
	}
	_, _ = file.Seek(offset, io.SeekStart) // From the start, it only sets a number.
	// A small file would pay for the buffer with needless requests.
	size := int64(readAhead)
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		size = min(size, info.Size())
	}
	return transfer{bufio.NewReaderSize(file, int(size)), func() error { return s.check(file.Close()) }}, nil
}

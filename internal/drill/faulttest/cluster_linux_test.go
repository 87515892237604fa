package faulttest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/drill"
	"github.com/millrace/millrace/internal/testenv"
)

const token = "k7Qm2xV9pLr4tW8z"

const patience = 3 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cluster is a server and three workers, each with its own copy of the project.
type cluster struct {
	*testing.T
	publisher     *drill.Publisher
	s3            *proxy
	crashDatabase func() error
	// nodes starts with the server.
	nodes []*node
	log   *log.Logger
}

type node struct {
	drill.Project
	name    string
	args    []string
	process *os.Process
	ended   chan struct{}
	url     string
}

func startCluster(t *testing.T, program string, publisher *drill.Publisher) *cluster {
	c := &cluster{T: t, publisher: publisher}
	bucket := testenv.S3(t)
	c.s3 = startProxy(t, os.Getenv("AWS_ENDPOINT_URL"), *seed)
	var database string
	database, c.crashDatabase = testenv.CrashingPostgres(t)
	env := []string{"MILLRACE_WAREHOUSE=" + database, "MILLRACE_ARCHIVE=" + bucket, "AWS_ENDPOINT_URL=" + c.s3.url, "MILLRACE_TOKEN=" + token}

	file, err := os.CreateTemp("", "millrace-faults-*.log")
	must(t, err)
	c.log = log.New(file, "", log.Ltime|log.Lmicroseconds)
	t.Logf("seed %d; the processes write to %s, which is kept if the test fails", *seed, file.Name())
	t.Cleanup(func() {
		file.Close()
		if text, _ := os.ReadFile(file.Name()); t.Failed() {
			t.Logf("the log ends:\n%s", text[max(0, len(text)-6000):])
		} else {
			os.Remove(file.Name())
		}
	})
	for _, name := range []string{"server", "worker-1", "worker-2", "worker-3"} {
		n := &node{Project: drill.Project{Program: program, Dir: filepath.Join(t.TempDir(), name), Env: env}, name: name, args: []string{"worker"}}
		if name == "server" {
			n.args = []string{"serve", "--listen", "127.0.0.1:0", "--workers", "0"}
		}
		must(t, n.Write(publisher))
		c.start(n)
		c.nodes = append(c.nodes, n)
		t.Cleanup(n.kill)
	}
	return c
}

// start returns once the process says that it is ready.
func (c *cluster) start(n *node) {
	command := n.Command(context.Background(), n.args...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := command.StdoutPipe()
	must(c.T, err)
	command.Stderr = command.Stdout
	must(c.T, command.Start())
	serving, ended := make(chan string, 1), make(chan struct{})
	n.process, n.ended = command.Process, ended
	go c.follow(n.name, command, output, serving, ended)
	select {
	case n.url = <-serving:
	case <-ended:
		c.Fatalf("%s did not start", n.name)
	}
}

func (c *cluster) follow(name string, command *exec.Cmd, output io.Reader, serving chan<- string, ended chan<- struct{}) {
	defer close(ended)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		c.log.Printf("%s: %s", name, lines.Text())
		if url, ok := strings.CutPrefix(lines.Text(), "Serving at "); ok || lines.Text() == "Waiting for jobs" {
			serving <- strings.TrimSuffix(url, "/")
		}
	}
	c.log.Printf("%s ended: %v", name, command.Wait())
}

func (n *node) kill() {
	_ = n.process.Kill() // It may have ended.
	<-n.ended
}

// revive does what a service manager would, and returns how many processes had ended of themselves.
func (c *cluster) revive() (count int) {
	for _, n := range c.nodes {
		select {
		case <-n.ended:
			count++
			c.start(n)
		default:
		}
	}
	return count
}

type run struct {
	ID               int64
	State, Error     string
	Ended, Attention bool
}

// ask tries until the server gives a run, since its connections may have died with the database.
func (c *cluster) ask(method, path string) (r run) {
	c.Helper()
	try := func() error {
		request, err := http.NewRequestWithContext(c.Context(), method, c.nodes[0].url+path, strings.NewReader("{}"))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if err := json.NewDecoder(response.Body).Decode(&r); err != nil || response.StatusCode >= http.StatusMultipleChoices {
			return fmt.Errorf("%s %s: %s %s", method, path, response.Status, r.Error)
		}
		return nil
	}
	c.await(try)
	return r
}

func (c *cluster) await(condition func() error) {
	c.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			c.Fatal(err)
		}
	}
}

func (c *cluster) queueRun() run { return c.ask(http.MethodPost, "/api/runs") }

// awaitAttempt returns once a run has ended, or has failed and waits to be retried.
func (c *cluster) awaitAttempt(r run) run {
	c.Helper()
	c.await(func() error {
		if r = c.ask(http.MethodGet, fmt.Sprint("/api/runs/", r.ID)); !r.Ended && r.State != "retrying" {
			return fmt.Errorf("run %d is still %s", r.ID, r.State)
		}
		return nil
	})
	return r
}

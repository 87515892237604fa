package duckdb

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/warehouse"
)

const (
	roleVariable = "MILLRACE_TEST_ROLE"
	dirVariable  = "MILLRACE_TEST_DIR"
)

// TestChild is the other process of the tests below.
func TestChild(t *testing.T) {
	role, dir := os.Getenv(roleVariable), os.Getenv(dirVariable)
	if role == "" {
		t.Skip("only run by other tests")
	}
	w := openIn(t, dir)
	switch role {
	case "writer":
		fmt.Println("started")
		for {
			execute(t, w, "create table if not exists t (n int); insert into t from range(1000)")
			fmt.Println("committed")
		}
	case "overlapper":
		// Left alone, it always has a transaction open.
		for {
			time.AfterFunc(50*time.Millisecond, begin(t, w).Rollback)
			fmt.Println("holding")
			time.Sleep(20 * time.Millisecond)
		}
	case "foreign":
		_, err := openInstance(t.Context(), fileIn(dir), dir+"/foreign")
		must(t, err)
		fmt.Println("holding")
		time.Sleep(time.Minute)
	case "cramped":
		signal.Ignore(syscall.SIGXFSZ)
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}))
		tx := begin(t, w)
		_, err := tx.Exec(t.Context(), "insert into t select hash(range) >> 1 from range(400000)")
		if err == nil {
			err = tx.Commit(t.Context())
		}
		fmt.Println(err)
	}
}

// spawn returns the child's first line, its further output, and what kills it.
func spawn(t *testing.T, role, dir string) (first string, rest *bufio.Scanner, kill func()) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$")
	child.Env = append(os.Environ(), roleVariable+"="+role, dirVariable+"="+dir)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	t.Cleanup(func() { _ = child.Wait() })
	rest = bufio.NewScanner(output)
	rest.Scan()
	return rest.Text(), rest, func() { must(t, child.Process.Kill()) }
}

func TestKillLeavesTheLastCommit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 8 {
		dir := t.TempDir()
		_, output, kill := spawn(t, "writer", dir)
		time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
		kill()
		commits := 0
		for output.Scan() {
			commits++
		}
		w := openIn(t, dir)
		execute(t, w, "create table if not exists t (n int)")
		want(t, w, fmt.Sprintf("select count(*) / 1000 - %d in (0, 1) from t", commits), "true")
	}
}

func TestBusyProcessGivesWay(t *testing.T) {
	for _, role := range []string{"writer", "overlapper"} {
		dir := t.TempDir()
		_, output, _ := spawn(t, role, dir)
		output.Scan()
		w := openIn(t, dir)
		for i := range 2 {
			execute(t, w, fmt.Sprintf("create table mine%d as select 1", i))
			must(t, w.Close())
		}
		want(t, w, "select count(*) from mine0, mine1", "1")
	}
}

func TestHolderMayQueryWhileAnotherProcessWaits(t *testing.T) {
	dir := t.TempDir()
	w := openIn(t, dir)
	tx := begin(t, w)
	_, output, _ := spawn(t, "writer", dir)
	for h := w.(*database).host; !h.shouldClose(); {
		time.Sleep(glance)
	}
	want(t, w, "select 1", "1")
	tx.Rollback()
	if output.Scan(); output.Text() != "committed" {
		t.Errorf("the other process said %q", output.Text())
	}
}

func TestWaitsForAForeignProgram(t *testing.T) {
	dir := t.TempDir()
	_, _, kill := spawn(t, "foreign", dir)
	w := openIn(t, dir)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := warehouse.Ints(ctx, w, "select 1"); err == nil || !strings.Contains(err.Error(), "another program") {
		t.Errorf("got %v, want the other program blamed", err)
	}
	time.AfterFunc(foreignRetry, kill)
	want(t, w, "select 1", "1")
}

func TestFullDisk(t *testing.T) {
	dir := t.TempDir()
	w := openIn(t, dir)
	execute(t, w, "create table t as select 1::bigint as n")
	if said, _, _ := spawn(t, "cramped", dir); !strings.Contains(said, "the disk is full") {
		t.Errorf("got %q", said)
	}
	want(t, w, "select count(*) from t", "1")
}

// Package manual holds the tests of the links between the Markdown pages.
package manual

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	code        = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)|\b(?:src|href)="([^"]+)"`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
)

// anchors names a page's headings as GitHub does.
func anchors(page string) []string {
	var names []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		name := strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(match[1], "")), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprint(name, "-", seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

// readPages gives each page without its blocks of code.
func readPages(t *testing.T, root fs.FS) map[string]string {
	t.Helper()
	pages := map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "dist", "node_modules", "testdata"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		text, err := fs.ReadFile(root, name)
		pages[name] = fenced.ReplaceAllString(string(text), "")
		return err
	})
	if err != nil || pages["README.md"] == "" {
		t.Fatalf("the pages were not read: %v", err)
	}
	return pages
}

// faults lists the links that lead nowhere, and the pages that no chain of links from the README reaches.
func faults(t *testing.T, root fs.FS) []string {
	t.Helper()
	pages := readPages(t, root)
	names := slices.Sorted(maps.Keys(pages))
	var found []string
	leadsTo := map[string][]string{}
	for _, name := range names {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(pages[name], ""), -1) {
			address := match[1] + match[2]
			if strings.Contains(address, ":") {
				continue
			}
			file, anchor, _ := strings.Cut(address, "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(root, target); err != nil {
				found = append(found, name+": no file for "+address)
			} else if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				found = append(found, name+": no heading for "+address)
			}
			// A link to a folder shows its README.
			leadsTo[name] = append(leadsTo[name], target, path.Join(target, "README.md"))
		}
	}
	reached := map[string]bool{}
	for queue := []string{"README.md"}; len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, leadsTo[queue[0]]...)
		}
	}
	for _, name := range names {
		if !reached[name] {
			found = append(found, name+": no links lead here from README.md")
		}
	}
	return found
}

func TestLinksResolveAndReachEveryPage(t *testing.T) {
	for _, fault := range faults(t, os.DirFS("../..")) {
		t.Error(fault)
	}
}

func TestFaultsAreFound(t *testing.T) {
	got := faults(t, fstest.MapFS{
		"README.md":    {Data: []byte("[a](docs/a.md#what-load-does-1) [b](docs/a.md#comment) <img src=\"gone.png\"> `[c](code)`")},
		"docs/a.md":    {Data: []byte("# What `load` does\n## What load does?\n```\n# comment\n```\n[up](../README.md)")},
		"docs/lost.md": {Data: []byte("[self](lost.md) [out](https://example.org)")},
	})
	want := []string{
		"README.md: no heading for docs/a.md#comment",
		"README.md: no file for gone.png",
		"docs/lost.md: no links lead here from README.md",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

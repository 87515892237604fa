package assemble

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// maxChanged is the most IDs that are worth looking up, and holding in memory, rather than reading everything.
const maxChanged = 250_000

// lookupPrefix starts as the warehouse's own indexes do, so that a change of columns is not refused to spare a user's index.
const lookupPrefix = "_millrace_publish"

var (
	errTooMany = errors.New("too many changes")
	// outside finds what makes a condition depend on more than its row.
	outside = regexp.MustCompile(`(?i)\b(select|current_(date|time\w*)|localtime\w*)\b|\(\s*(from|table)\b|\b(\w*now|today|random|age|\w+_timestamp)\s*\(|'(now|today|yesterday|tomorrow)'`)
)

// Volatile reports whether a condition reads the clock or another table, so that stamps do not tell when rows change.
func (r *Rows) Volatile() bool {
	for _, embed := range r.Embed {
		if embed.Value.Volatile() {
			return true
		}
	}
	return outside.MatchString(r.Where)
}

// declared is a table's place in its dataset. Its index is -1 if it has none.
type declared struct {
	load.Position
	index int
}

func findDeclared(ctx context.Context, q warehouse.Querier, table warehouse.Table) (declared, error) {
	at, err := load.ReadPosition(ctx, q, table.Schema)
	return declared{at, at.TableIndex(table.Name)}, err
}

func (d declared) isRoot() bool { return d.index >= 0 && d.Dataset.Depth(d.index) == 0 }

// LastRun returns the run that a dataset's table stands at. For any other relation it is 0.
func LastRun(ctx context.Context, q warehouse.Querier, name string) (int64, error) {
	d, err := findDeclared(ctx, q, Table(name))
	if err != nil || d.index < 0 || !d.Intact {
		return 0, err
	}
	return int64(d.Run), nil
}

// Changed follows each row that was written or ended up to the documents that embed it.
func (t *Tree) Changed(ctx context.Context, tx warehouse.Tx, since Since) ([]string, bool, error) {
	sets, err := t.touched(ctx, tx, t.root, since)
	if errors.Is(err, errTooMany) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	ids := map[string]bool{}
	var id []byte
	for _, rows := range sets {
		err := warehouse.Each(ctx, tx, func(values [][]byte) error {
			id = AppendID(id[:0], values)
			if ids[string(id)] = true; len(ids) > maxChanged {
				return errTooMany
			}
			return nil
		}, "select "+columnList(t.root.key)+" from "+rows)
		if errors.Is(err, errTooMany) {
			return nil, false, nil
		} else if err != nil {
			return nil, false, err
		}
	}
	return slices.Collect(maps.Keys(ids)), true, nil
}

// touched spells, each as a table t with a condition, the rows whose objects may have changed. Ended rows are
// among them, since they tell where they were embedded. The user's where is left out: a row may have ceased to meet it.
func (t *Tree) touched(ctx context.Context, q warehouse.Querier, n *node, since Since) ([]string, error) {
	var sets []string
	for _, link := range n.links {
		if numbers := t.relinked[Key(link.Names())]; len(numbers) > maxChanged {
			return nil, errTooMany
		} else if len(numbers) > 0 {
			sets = append(sets, n.table.SQL()+" t where "+link.mentions(numbers))
		}
	}
	if run, changed := since[Key(n.From)]; changed {
		d, err := findDeclared(ctx, q, n.table)
		if err != nil {
			return nil, err
		}
		sets = append(sets, d.ChangedSince(d.index, run)...)
	}
	for _, child := range n.children {
		below, err := t.touched(ctx, q, child, since)
		if err != nil {
			return nil, err
		}
		for _, rows := range below {
			sets = append(sets, n.table.SQL()+" t where "+matching(child.parentKey, child.key, rows))
		}
	}
	return sets, nil
}

// Lookups returns statements that give PostgreSQL the indexes with which to find a small change without a scan.
func (t *Tree) Lookups(ctx context.Context, q warehouse.Querier) ([]string, error) {
	var statements []string
	add := func(table warehouse.Table, method, column string) {
		name := schema.Quote(strings.Join([]string{lookupPrefix, table.Name, "by", column}, "_"))
		statements = append(statements, fmt.Sprintf("create index if not exists %s on %s using %s (%s)", name, table.SQL(), method, schema.Quote(column)))
	}
	for nodes := []*node{t.root}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].children...) {
		n := nodes[0]
		d, err := findDeclared(ctx, q, n.table)
		if err != nil {
			return nil, err
		}
		if d.index < 0 {
			continue
		}
		add(load.Table(d.Dataset, d.Dataset.Root(d.index)), "btree", "_run")
		add(load.History(d.Dataset, d.index), "btree", "_ended_run")
		// A hash index takes text of any length, but is slow to build on a value that repeats, which a key does not.
		if key := d.Dataset.Tables[d.index].Key; len(key) == 1 && n.key[0].Name == schema.Identifier(key[0]) && isPlain(n.key[0]) {
			add(n.table, "hash", key[0])
		}
	}
	return statements, nil
}

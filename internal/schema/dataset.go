package schema

import "slices"

// Dataset is the tables about one subject. Parents come before their children.
type Dataset struct {
	Name   string  `json:"name"`
	Tables []Table `json:"tables"`
}

// Table is a declared table: all of it that decides the rows, and nothing that only describes them.
type Table struct {
	Name    string   `json:"name"`
	Parent  string   `json:"parent,omitempty"`
	Columns []Column `json:"columns"`
	// Key is empty for a child table, and for a root table whose rows are identified by their values.
	Key     []string `json:"key,omitempty"`
	Version string   `json:"version,omitempty"`
	// Volatile columns are left out when deciding whether a record has changed.
	Volatile []string `json:"volatile,omitempty"`
}

// Column is a name and a type.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Index returns the place of the named table in Tables, or -1.
func (d Dataset) Index(table string) int {
	return slices.IndexFunc(d.Tables, func(t Table) bool { return t.Name == table })
}

// Depth is 0 for a root table, 1 for a child and 2 for a grandchild.
func (d Dataset) Depth(table int) int {
	if parent := d.Tables[table].Parent; parent != "" {
		return 1 + d.Depth(d.Index(parent))
	}
	return 0
}

// Root returns the root table of the record that a table's rows belong to.
func (d Dataset) Root(table int) int {
	if parent := d.Tables[table].Parent; parent != "" {
		return d.Root(d.Index(parent))
	}
	return table
}

// Families returns the dataset with only some root tables, each with its descendants.
func (d Dataset) Families(pick func(root string) bool) Dataset {
	picked := Dataset{Name: d.Name}
	for i, table := range d.Tables {
		if pick(d.Tables[d.Root(i)].Name) {
			picked.Tables = append(picked.Tables, table)
		}
	}
	return picked
}

// Index returns the place of the named column in Columns, or -1.
func (t Table) Index(column string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column })
}

package format

// Surveyor is implemented by a Format that can find the records in a document with no mapping.
type Surveyor interface {
	// Survey reads a whole document under the options that are set, and describes what it holds.
	Survey(in Input) (*Survey, error)
}

// TreeSurveyor is implemented by a Surveyor whose documents may hold several kinds of record.
type TreeSurveyor interface {
	// SurveyEach is Survey, with the records that a person has named by a plain path. Without one it chooses.
	SurveyEach(in Input, each string) (*Survey, error)
}

// RowLister is implemented by a Format whose documents are grids of cells.
type RowLister interface {
	// Rows yields every row as it is written, titles and header included, and nil for an empty line. The caller may keep them.
	Rows(in Input, yield func([]string) bool) error
}

// Survey is what a document holds, and how to read it.
type Survey struct {
	// Settings are the format's options that a mapping of this document needs, and no others.
	Settings []Setting
	Root     *Outline
	// Notes tell a person what was chosen and what was passed over, such as a title or another sheet.
	Notes []string
}

// Setting is an option and its value, spelled in YAML on one line.
type Setting struct {
	Key, Value string
}

// Outline is a kind of record, or a list nested within one.
type Outline struct {
	// Name suggests a child table's name, as the document spells it.
	Name string
	Each Each
	// Fields are in the document's order, and cover every record. Each matches at most once in a row.
	Fields []Field
	// Children nest two deep at most, since tables do. A deeper list is a Field that keeps it whole.
	Children []*Outline
}

// Field is a value that records have.
type Field struct {
	// Name suggests a column's name, as the document spells it.
	Name string
	// From selects it.
	From string
	// Implicit means that a column named by Name in snake case would find it with no `from`.
	Implicit bool
	// Many marks a field in a deeper list that does match several times, and must be joined.
	Many bool
}

// OpenEnder is implemented by the Batch of a format in which a document that is cut short can still be valid.
type OpenEnder interface {
	// EndsOpen is called before Each. It reports whether the document ends in the batch's last record, with no line end.
	EndsOpen() bool
}

// FieldLister is implemented by a Batch that can name the fields in its records, so that a person can be
// told of those that no column reads, and of those that come and go between versions of a document.
type FieldLister interface {
	// ListFields is called before Each. It names each field once, as a path from the root record,
	// with whether any selector reads it. The list is whole if it comes from a header or from every
	// record. Unless thorough is set, a format that must parse records to list them looks only at a few.
	ListFields(thorough bool, visit func(name string, read bool)) (whole bool)
}

package format

// Redactor is implemented by a Reader whose records are no stretch of the document's bytes.
type Redactor interface {
	// Redact returns a document that reads as the input does, at the same positions, less the records
	// whose Raw is unwanted. It returns nil if the input has none of them.
	Redact(in Input, unwanted func(raw []byte) bool) ([]byte, error)
}

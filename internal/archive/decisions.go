package archive

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
)

func decisions(entity string) series { return series{"entities/" + entity, ".json" + compressedSuffix} }

// Decision is what one run of an entity's matching added to those before it.
type Decision struct {
	Number int `json:"number"`
	// ID tells this decision from one of the same number in another archive.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Rules is present when they differ from the last decision's.
	Rules *Rules `json:"rules,omitempty"`
	// Spellings has those that are new, in order, and those whose entity or reason has changed.
	Spellings []Spelling `json:"spellings,omitempty"`
	Doubts    []Doubt    `json:"doubts,omitempty"`
}

// Rules is what the project says of how an entity's names are matched.
type Rules struct {
	Kind        string     `json:"kind"`
	Identifiers []string   `json:"identifiers,omitempty"`
	SeparateBy  []string   `json:"separate_by,omitempty"`
	Merge       [][]string `json:"merge,omitempty"`
	Split       [][]string `json:"split,omitempty"`
}

// Spelling places a name in an entity. Only a new one has Text and Details.
type Spelling struct {
	Number  int               `json:"number"`
	Text    string            `json:"text,omitempty"`
	Details map[string]string `json:"details,omitempty"`
	// Entity is the lowest Number among the entity's spellings.
	Entity int    `json:"entity"`
	Reason string `json:"reason"`
}

// Doubt is two spellings, by number, that a person should look at.
type Doubt struct {
	A      int     `json:"a"`
	B      int     `json:"b"`
	Score  float64 `json:"score"`
	Reason string  `json:"reason"`
}

// Decisions counts an entity's decisions, of which the first known are taken to exist.
func (a *Archive) Decisions(ctx context.Context, entity string, known int) (int, error) {
	s := decisions(entity)
	// One that is being rewritten keeps its number. It is looked for first, since it leaves here only once it is back.
	rewritten, err := a.count(ctx, series{rewritesFolder + s.folder, s.suffix}, 0)
	if err != nil {
		return 0, err
	}
	count, err := a.count(ctx, s, known)
	return max(count, rewritten), err
}

// Decision reads one decision.
func (a *Archive) Decision(ctx context.Context, entity string, number int) (*Decision, error) {
	decision := &Decision{}
	return decision, a.readJSON(ctx, decisions(entity).name(number), decision)
}

// DecisionID reads only the start of a decision, which may be large.
func (a *Archive) DecisionID(ctx context.Context, entity string, number int) (string, error) {
	body, err := a.store.Open(ctx, decisions(entity).name(number), 0, -1)
	if err != nil {
		return "", err
	}
	defer body.Close()
	plain, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return "", err
	}
	defer plain.Close()
	var id string
	_, err = fmt.Fscanf(plain, `{"number":%d,"id":%q`, &number, &id)
	return id, err
}

// PutDecision stores a decision, or fails with fs.ErrExist if its number is taken.
func (a *Archive) PutDecision(ctx context.Context, entity string, decision *Decision) error {
	rest := *decision
	rest.Spellings = nil
	plain, err := json.Marshal(rest)
	if err != nil {
		return err
	}
	// There may be millions of spellings, so they are written without reflection, and compressed a frame at a time.
	const usualBytes = 32 // What a spelling takes once it is compressed.
	frames := make([]byte, 0, usualBytes*len(decision.Spellings))
	plain = append(plain[:len(plain)-1], `,"spellings":`...)
	separator, end := byte('['), "null}"
	for i := range decision.Spellings {
		plain = decision.Spellings[i].appendJSON(append(plain, separator))
		if separator, end = ',', "]}"; len(plain) >= blockBytes {
			frames, plain = compress(frames, plain), plain[:0]
		}
	}
	return a.write(ctx, decisions(entity).name(decision.Number), compress(frames, append(plain, end...)))
}

func (s *Spelling) appendJSON(to []byte) []byte {
	if len(s.Details) > 0 || !isVerbatim(s.Text) || !isVerbatim(s.Reason) {
		encoded, _ := json.Marshal(s) // Strings always encode.
		return append(to, encoded...)
	}
	to = strconv.AppendInt(append(to, `{"number":`...), int64(s.Number), 10)
	if s.Text != "" {
		to = append(append(append(to, `,"text":"`...), s.Text...), '"')
	}
	to = strconv.AppendInt(append(to, `,"entity":`...), int64(s.Entity), 10)
	return append(append(append(to, `,"reason":"`...), s.Reason...), `"}`...)
}

// isVerbatim reports whether a text is a JSON string once it is in quotes.
func isVerbatim(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			return false
		}
	}
	return utf8.ValidString(text)
}

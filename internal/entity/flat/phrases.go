package flat

import "bufio"

// Phrases numbers the few texts that many elements of an array share.
type Phrases struct {
	texts   Texts[string]
	numbers map[string]int32
}

// Number gives a phrase's number, which it takes if it is new.
func (p *Phrases) Number(phrase string) int32 {
	number, ok := p.numbers[phrase]
	if !ok {
		if p.numbers == nil {
			p.numbers = map[string]int32{}
		}
		number = int32(p.texts.Len())
		p.numbers[phrase] = number
		p.texts.Append(phrase)
	}
	return number
}

// Text gives the phrase of a number.
func (p *Phrases) Text(number int32) string { return p.texts.At(int(number)) }

// Write writes the phrases for ReadPhrases.
func (p *Phrases) Write(w *bufio.Writer) { p.texts.Write(w) }

// ReadPhrases returns what Phrases.Write wrote.
func ReadPhrases(r *Reader) (p Phrases) {
	texts := ReadTexts[string](r)
	for i := range texts.Len() {
		p.Number(texts.At(i))
	}
	return p
}

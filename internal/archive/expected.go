package archive

import "context"

// expectedDocuments calls visit with the documents whose bytes the archive must be able to give, a manifest at a time.
// One that has been erased has the Blob of its redacted version.
// Numbers are those of the source's manifests that exist. One that cannot be read is given to unreadable.
func (a *Archive) expectedDocuments(ctx context.Context, dataset, source string, numbers []int, visit func([]Document), unreadable func(error)) {
	for _, number := range numbers {
		manifest, err := a.Manifest(ctx, dataset, source, number)
		if err == nil {
			err = a.withStandIns(ctx, func(s *standIns) { s.putInto(manifest, func(b Blob) bool { return a.HasReturned(ctx, b) }) })
		}
		if err != nil {
			unreadable(err)
			continue
		}
		for _, fetched := range manifest.Feeds {
			visit(fetched.Documents)
		}
	}
}

func (s *standIns) putInto(manifest *Manifest, returned func(Blob) bool) {
	for _, fetched := range manifest.Feeds {
		for i, document := range fetched.Documents {
			if redacted, erased := s.of[document.Blob]; erased && !returned(document.Blob) {
				fetched.Documents[i].Blob = redacted
			}
		}
	}
}

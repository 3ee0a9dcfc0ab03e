package journal

import (
	"strings"

	"github.com/google/uuid"
)

// RunStreamPrefix starts the name of each run's stream.
const RunStreamPrefix = "run/"

// RunStream names a run's stream.
func RunStream(id uuid.UUID) string { return RunStreamPrefix + id.String() }

// RunOfStream gives the run that a stream belongs to, if any.
func RunOfStream(stream string) (id uuid.UUID, ok bool) {
	text, ok := strings.CutPrefix(stream, RunStreamPrefix)
	id, err := uuid.Parse(text)
	return id, ok && err == nil
}

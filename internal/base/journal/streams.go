package journal

import (
	"strings"

	"github.com/google/uuid"
)

const RunStreamPrefix = "run/"

func RunStream(id uuid.UUID) string { return RunStreamPrefix + id.String() }

func RunOfStream(stream string) (id uuid.UUID, ok bool) {
	text, ok := strings.CutPrefix(stream, RunStreamPrefix)
	id, err := uuid.Parse(text)
	return id, ok && err == nil
}

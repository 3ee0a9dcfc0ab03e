package testkit

import (
	"os"
	"testing"
)

// Soak marks a test that takes minutes, or the whole machine. It is skipped unless SOAK=true.
// Call it on the test's first line, where .ci/soak looks for it.
func Soak(t *testing.T) {
	t.Helper()
	if os.Getenv("SOAK") != "true" {
		t.Skipf(`skipped: a soak; run it with ".ci/soak %s", or set SOAK=true`, t.Name())
	}
}

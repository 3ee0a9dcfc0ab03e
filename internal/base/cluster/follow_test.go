package cluster_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"github.com/fermata/fermata/internal/testkit/logtest"
)

func TestAFollowerGetsFromTheStreamWhatIsDamagedInTheCopy(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	path, hit := s.newPath(), newCommit("a", 1)
	hit.Summary = []byte("QJXZVKWB")
	log := s.open(path)
	check(t, logtest.Append(s.ctx, log, hit))
	s.write(log, "b", 1, 1)
	want := s.all(log)[:1]
	check(t, log.Close())
	stored, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, bytes.ReplaceAll(stored, hit.Summary, []byte("QJXZVKWC")), 0o600))

	if got := s.all(s.open(path)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

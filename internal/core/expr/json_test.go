package expr_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/expr"
)

func listOf(item string, size int) []byte {
	return []byte("[" + strings.Repeat(item+",", size/(len(item)+1)) + "0]")
}

func TestJSONIsBoundedByWhatItDecodesTo(t *testing.T) {
	for _, item := range []string{`{"":0}`, `{}`, `[]`, `0`, `{"":{"":{"":{"":{"":{"":{"":0}}}}}}}`, `[[[[[0]]]]]`} {
		if _, err := expr.JSONMemory(listOf(item, 512<<10)); err != nil {
			t.Errorf("a context's worth of %s: %v", item, err)
		}
		if _, err := expr.ParseJSON(listOf(item, 4<<20)); !errors.Is(err, expr.ErrJSONSize) {
			t.Errorf("4 MiB of %s: got the error %v", item, err)
		}
	}
	for _, item := range []string{`"{\"\":0},{\"\":0}\\"`, `{"rule":"weak_random","path":"src/app/session.py","line":12,"message":"not for secrets"}`} {
		if _, err := expr.JSONMemory(listOf(item, 4<<20)); err != nil {
			t.Errorf("4 MiB of %s: %v", item, err)
		}
	}
}

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/testkit/binary"
)

func TestEveryLineOfTheJSONLogIsJSON(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t, "--log-format", "JSON", "--log-level", "Debug")
	s.Run("runs", "list")
	s.Await(`"msg":"request","method":"GET","route":"/api/v1/runs","status":200`)
	s.Stop()
	for line := range strings.Lines(s.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestServeNamesABadOperatingFlag(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--log-format xml":                 "--log-format must be text or json",
		"--log-level loud":                 "--log-level must be",
		"--tls-key k.pem":                  "give both --tls-cert and --tls-key",
		"--tls-cert c.pem --tls-key k.pem": "open c.pem",
	} {
		args := append([]string{"serve", "--data", t.TempDir(), "--listen", "127.0.0.1:0"}, strings.Fields(flags)...)
		if result := binary.Run(t, binary.Command(t, args...)); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: got %+v, want %q", flags, result, want)
		}
	}
}

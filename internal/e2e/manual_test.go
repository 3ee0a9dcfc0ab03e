package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/ports"
)

// CONTRIBUTING.md describes what these tests make of a page.
var (
	shellBlock   = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$|^<!-- sh: (.*?) -->$")
	yamlBlock    = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```$")
	rulesetName  = regexp.MustCompile(`(?m)^name: (\w+)`)
	rulesetBody  = regexp.MustCompile(`(?m)^(rules|prompts):`)
	addressInUse = regexp.MustCompile(`(--base-url[ =]|BASE_URL=)?\b\w+://([^\s/"']+)`)
)

func eachManualPage(t *testing.T, test func(t *testing.T, path, text string)) {
	t.Parallel()
	paths, err := filepath.Glob(binary.InRepository("docs/*.md"))
	noError(t, err)
	for _, path := range append(paths, binary.InRepository("README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			noError(t, err)
			test(t, path, string(text))
		})
	}
}

// saveShownRulesets writes a page's whole rule sets as NAME.yaml.
func saveShownRulesets(t *testing.T, dir, text string) (paths []string) {
	for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
		if name := rulesetName.FindStringSubmatch(block[1]); name != nil && rulesetBody.MatchString(block[1]) {
			path := filepath.Join(dir, name[1]+".yaml")
			if slices.Contains(paths, path) {
				t.Fatalf("two rule sets are named %s", name[1])
			}
			noError(t, os.WriteFile(path, []byte(block[1]), 0o600))
			paths = append(paths, path)
		}
	}
	return paths
}

func TestManualRuleSetsPassTheirTests(t *testing.T) {
	eachManualPage(t, func(t *testing.T, _, text string) {
		dir := t.TempDir()
		noError(t, os.CopyFS(dir, examples.Files))
		if paths := saveShownRulesets(t, dir, text); len(paths) > 0 {
			if result := binary.Run(t, binary.Command(t, append([]string{"test"}, paths...)...)); result.Code != 0 {
				t.Error(result.Stdout, result.Stderr)
			}
		}
	})
}

func TestManualCommandsRun(t *testing.T) {
	eachManualPage(t, func(t *testing.T, _, text string) {
		var commands strings.Builder
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			commands.WriteString(block[1] + block[2] + "\n")
		}
		if commands.Len() == 0 {
			return
		}
		for _, address := range addressInUse.FindAllStringSubmatch(commands.String(), -1) {
			if address[1] == "" && address[2] != "127.0.0.1:8420" && address[2] != "127.0.0.1:8422" && address[0] != "fermata://"+address[2] {
				t.Fatalf("%s is not the page's own server; fence that block as shell, not sh", address[0])
			}
		}
		for _, program := range []string{"bash", "curl", "jq"} {
			if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
				t.Skipf("skipped: install %s", program)
			}
		}
		dir := t.TempDir()
		noError(t, os.CopyFS(filepath.Join(dir, "examples"), examples.Files))
		saveShownRulesets(t, dir, text)
		runManualScript(t, dir, commands.String())
	})
}

func runManualScript(t *testing.T, dir, commands string) {
	prelude, err := os.ReadFile("testdata/manual.bash")
	noError(t, err)
	program, web, nats := binary.Path(t), ports.Address(t), ports.Address(t)
	commands = strings.NewReplacer("127.0.0.1:8420", web, "127.0.0.1:8422", nats).Replace(commands)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", string(prelude)+commands)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = binary.Environ("BINARY="+program, "HTTP="+web, "NATS="+nats, "REPOSITORY="+binary.InRepository("."),
		"GOBIN="+t.TempDir(), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

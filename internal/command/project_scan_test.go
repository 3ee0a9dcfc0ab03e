package command

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/api"
)

func TestAFullScanSpansRequests(t *testing.T) {
	e, dir := testkit.Serve(t, api.Handler), t.TempDir()
	if _, err := e.Projects.CreateProject(t.Context(), access.Operator(), projects.ProjectSettings{Name: "shop"}); err != nil {
		t.Fatal(err)
	}
	// More files, bytes and findings than one request or one commit holds.
	const files, findingsInEach = 210, 30
	content := strings.Repeat("requests.get(url, verify=False)\n", findingsInEach) + strings.Repeat("# "+strings.Repeat(".", 98)+"\n", 200)
	for i := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("f%d.py", i)), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	scanAndWant := func(open, resolved int) {
		t.Helper()
		var said bytes.Buffer
		root := newRoot(nil)
		root.SetOut(new(bytes.Buffer))
		root.SetErr(&said)
		root.SetArgs([]string{"scan", dir, "--project", "shop", "--server", e.BaseURL(), "--token", testkit.AdminToken})
		execute(t.Context(), root)
		if p, err := e.Projects.Project(t.Context(), access.Operator(), "shop"); err != nil || p.Open != open || p.Resolved != resolved {
			t.Fatalf("%d are open and %d resolved, want %d and %d: %v %s", p.Open, p.Resolved, open, resolved, err, &said)
		}
	}
	scanAndWant(files*findingsInEach, 0)
	if err := os.Remove(filepath.Join(dir, "f7.py")); err != nil {
		t.Fatal(err)
	}
	scanAndWant((files-1)*findingsInEach, findingsInEach)
}

package server

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fermata/fermata/examples"
)

func TestABasePathOverlapsNoRoute(t *testing.T) {
	paths := []string{"/api", "/oauth/x", "/.well-known", "/metrics"}
	route := regexp.MustCompile(`"(?:GET|POST) (/[\w.-]+)`)
	must(t, filepath.WalkDir("../../ui", func(source string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(source) != ".go" {
			return err
		}
		text, err := os.ReadFile(source)
		for _, match := range route.FindAllSubmatch(text, -1) {
			paths = append(paths, string(match[1]))
		}
		return err
	}))
	if !slices.Contains(paths, "/inbox") {
		t.Fatalf("the routes of the pages are not among %q", paths)
	}
	for _, path := range paths {
		if _, err := ParseBaseURL("https://example.com" + path); err == nil {
			t.Errorf("the base path %s is accepted; add it to ownPaths", path)
		}
	}
	for _, path := range []string{"", "/fermata", "/api/fermata", "/team/runs", "/runs2"} {
		_, err := ParseBaseURL("https://example.com" + path)
		must(t, err)
	}
}

func TestAFilesWarningsShareALine(t *testing.T) {
	log := newRig(t, func(c *Config, _ *limits) { must(t, os.CopyFS(c.Rules, examples.Files)) }).log.String()
	if strings.Count(log, "production_deploy.yaml") != 1 || !regexp.MustCompile(`FERMATA_SECRET_DEPLOY_TOKEN.*FERMATA_VAR_DEPLOY_API`).MatchString(log) {
		t.Error(log)
	}
}

package ui_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// markedUp has markup wherever a rule set takes free text, and copies a secret about.
var markedUp = strings.ReplaceAll(`
name: marked_up
title: &m 'MARKUP'
description: *m
triggers: [{cron: {at: "0 3 1 1 *"}}]
prompts: {explain: {description: *m, messages: [{role: user, text: *m}]}}
inputs: {note: {label: *m, description: *m, default: *m}, pin: {secret: true}}
outputs: {note: {type: text}, copy: {secret: true}}
rules:
  - {name: keep, description: *m, do: [{set: {copy: "{{ pin }}"}}, {log: {message: *m}}]}
  - name: ask
    when: copy != ""
    do: [{human: {title: *m, assignees: [admin@example.com], fields: {word: {label: *m}, code: {secret: true}}, into: a}}]
tests: [{name: *m, inputs: {pin: x}, expect: {status: paused}}]
`, "MARKUP", strings.ReplaceAll(markup, "'", "''"))

const unsafeSource = "import requests\nreply = requests.get(url, verify=False)\n"

// furnish puts something on every page, with markup in each text that takes it.
func (s site) furnish() {
	ctx, e, operator := s.t.Context(), s.engine, access.Operator()
	inputs := map[string]any{"pin": "hunter2"}
	answered := s.start("marked_up", inputs)
	answered.post("code=swordfish&word=" + url.QueryEscape(markup)).want(200)
	must(e.Runs.AttachFile(ctx, operator, answered.id, "<img src=x>", "text/html", strings.NewReader("a")))
	s.start("marked_up", inputs)
	s.with(strings.Replace(markedUp, "0 3", "0 4", 1))
	draft := ruleset.File{Path: "draft.yaml", Content: []byte(strings.Replace(markedUp, `"{{ pin }}"`, `"{{ pin }}{{ note }}"`, 1))}
	must(e.Review.Propose(ctx, operator, review.ProposalRequest{
		Files: []ruleset.File{draft}, Rationale: markup, SourceRefs: []string{markup},
	}))
	must(e.Identity.CreateToken(ctx, operator, identity.TokenRequest{Name: markup, Grant: access.Grant{AllRulesets: true}}))
	must(e.Identity.SaveGroup(ctx, operator, identity.Group{Name: "few", Tools: "forms"}))
	must(e.Files.SaveFile(ctx, operator, files.Storage, "<img src=x>/<img src=x> #?.txt", "", strings.NewReader("a")))
	s.addUser("ana@example.com", identity.UserRequest{})
	must(e.Projects.CreateProject(ctx, operator, projects.ProjectSettings{Name: "shop"}))
	files := []scan.File{{Path: "<img src=x>.py", Content: []byte(unsafeSource)}}
	must(e.Projects.ReportScan(ctx, operator, "shop", projects.ScanRequest{
		Files: files, Revision: projects.Revision{Branch: markup, Commit: markup},
	}))
}

var addressAttribute = regexp.MustCompile(` (?:href|src|(method="post" )?action)="([^"#]+)`)

// crawl follows every link from the overview, and gives each request that the pages offer as "METHOD path".
func (s site) crawl(each func(page)) []string {
	base := must(url.Parse(s.engine.BaseURL()))
	requests, seen := []string{"GET /"}, map[string]bool{"GET /": true}
	for i := 0; i < len(requests); i++ {
		from, isLink := strings.CutPrefix(requests[i], "GET ")
		if !isLink {
			continue
		}
		p := s.fetch(from).want(200)
		each(p)
		for _, match := range addressAttribute.FindAllStringSubmatch(p.body, -1) {
			address := must(base.Parse(html.UnescapeString(match[2]))).String()
			path, inside := strings.CutPrefix(address, base.String())
			if !inside {
				s.t.Fatalf("%s leads outside the base URL, to %s", from, address)
			}
			request := "GET " + path
			if match[1] != "" {
				request = "POST " + path
			}
			if !seen[request] {
				requests, seen[request] = append(requests, request), true
			}
		}
	}
	return requests
}

func TestEveryPageKeepsToTheBaseURLAndLeaksNoMarkupOrSecret(t *testing.T) {
	t.Parallel()
	s := serveForAdmin(t, ui.Options{}, markedUp)
	s.furnish()
	requests := s.crawl(func(p page) {
		if p.lacks("hunter2", "swordfish"); strings.HasPrefix(p.header.Get("Content-Type"), "text/html") {
			p.lacks("<img src=x", "<b>x")
		}
	})
	wantText(t, strings.Join(requests, "\n"), "/events.csv", "/events/1", "/files/download", "/roll-back", "/accept", "/ignore",
		"/settings/audit")
}

func TestStrangersGetOnlySignInAndApproversOnlyTheInbox(t *testing.T) {
	t.Parallel()
	s := serveForAdmin(t, ui.Options{}, markedUp)
	s.furnish()
	requests := s.crawl(func(page) {})
	before := s.fetch("/settings/audit").body
	for _, request := range requests {
		method, path, _ := strings.Cut(request, " ")
		if strings.HasPrefix(path, "/assets/") || strings.HasPrefix(path, "/f/") || strings.HasPrefix(path, "/sign-out") {
			continue
		}
		stranger, approver := 401, 403
		switch path {
		case "/":
			stranger, approver = 200, 200
		case "/inbox", "/inbox/answered", "/inbox/handed-over":
			approver = 200
		case "/inbox/hand-over":
			approver = 404
		}
		s.user.Store(new(access.LinkHolder()))
		s.send(method, s.engine.BaseURL()+path, nil).want(stranger, `type="password"`).lacks("onerror", "sidebar")
		s.signIn("kim@example.com")
		s.send(method, s.engine.BaseURL()+path, nil).want(approver).lacks("onerror", "/runs", "/settings")
	}
	s.signInAsAdmin()
	wantEqual(t, s.fetch("/settings/audit").body, before)
}

var (
	nextLink = regexp.MustCompile(`rel="next" href="/flows([^"]+)"`)
	listItem = regexp.MustCompile(`>[^<]*(item-\d\d)`)
)

func TestEveryListIsPagedWithoutGapsOrRepeats(t *testing.T) {
	t.Parallel()
	const items = 53
	s := serveForAdmin(t, ui.Options{}, strings.Replace(vaultSource, "kim@", "admin@", 1))
	ctx, e, operator := t.Context(), s.engine, access.Operator()
	must(e.Projects.CreateProject(ctx, operator, projects.ProjectSettings{Name: "shop"}))
	for i := range items {
		name := fmt.Sprintf("item-%02d", i)
		s.start("vault", map[string]any{"note": name})
		s.start("vault", map[string]any{"note": name}).post("word=hi").want(http.StatusOK)
		s.addUser(name+"@example.com", identity.UserRequest{})
		must(e.Identity.CreateToken(ctx, operator, identity.TokenRequest{Name: name, Grant: access.Grant{AllRulesets: true}}))
		must(e.Identity.SaveGroup(ctx, operator, identity.Group{Name: name, Tools: "forms"}))
		must(e.Files.SaveFile(ctx, operator, files.Storage, name, "", strings.NewReader("a")))
		must(e.Projects.CreateProject(ctx, operator, projects.ProjectSettings{Name: name}))
		must(e.Projects.ReportScan(ctx, operator, "shop", projects.ScanRequest{Files: []scan.File{{
			Path: name + ".py", Content: []byte(unsafeSource),
		}}}))
		draft := ruleset.File{Path: "draft.yaml", Content: fmt.Appendf(nil, "{name: draft_%d, rules: [{do: [{stop: {}}]}]}", i)}
		must(e.Review.Propose(ctx, operator, review.ProposalRequest{Files: []ruleset.File{draft}, Rationale: name}))
	}
	for list := range strings.FieldsSeq(`/inbox /inbox/answered /inbox/all /proposals /projects /projects/shop
		/settings/mcp /settings/groups /settings/files /settings/users`) {
		pageOf := map[string]string{}
		for next := []string{"", list}; next != nil; {
			body := s.fetch(html.UnescapeString(next[1])).want(200).body
			for _, item := range listItem.FindAllStringSubmatch(body, -1) {
				if earlier, seen := pageOf[item[1]]; seen && earlier != next[1] {
					t.Errorf("%s is on %s and %s", item[1], earlier, next[1])
				}
				pageOf[item[1]] = next[1]
			}
			next = nextLink.FindStringSubmatch(body)
		}
		if len(pageOf) != items {
			t.Errorf("%s lists %d items, want %d", list, len(pageOf), items)
		}
		s.fetch(list).want(200, "Next page")
		s.fetch(list + "?cursor=!").want(400)
	}
}

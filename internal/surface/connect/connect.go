// Package connect says how to set up each MCP client with a new token.
package connect

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/identity"
)

// An Endpoint is what an MCP client needs to connect.
type Endpoint struct {
	url, authorization string
	baseURL, secret    string
	inURL              bool
}

// New returns the endpoint of a server for one token.
func New(baseURL string, token identity.NewToken) Endpoint {
	return Endpoint{
		url:           baseURL + "/mcp",
		authorization: "Bearer " + token.Secret,
		baseURL:       baseURL,
		secret:        token.Secret,
		inURL:         token.InURL,
	}
}

// A Snippet is a command to run, or the text of a file, for one client.
type Snippet struct{ Client, Text string }

// Snippets name the user's own files, since a project's are committed along with the token.
func (e Endpoint) Snippets() []Snippet {
	snippets := []Snippet{
		{"Claude Code", e.ClaudeCode()},
		{"Cursor, in ~/.cursor/mcp.json", e.file("mcpServers", `"url"`)},
		{`VS Code, in the file that "MCP: Open User Configuration" opens`, e.file("servers", `"type": "http", "url"`)},
		{"Windsurf, in ~/.codeium/windsurf/mcp_config.json", e.file("mcpServers", `"serverUrl"`)},
		{
			"Codex, in ~/.codex/config.toml",
			fmt.Sprintf("[mcp_servers.fermata]\nurl = %q\nhttp_headers = { \"Authorization\" = %q }", e.url, e.authorization),
		},
		{
			"Gemini CLI",
			fmt.Sprintf(
				`gemini mcp add --scope user --transport http --header "Authorization: %s" fermata %s`,
				e.authorization,
				ShellWord(e.url),
			),
		},
		{
			"A client that only starts commands",
			fmt.Sprintf(
				`{"mcpServers": {"fermata": {"command": "fermata", "args": ["mcp", "--server", %q], "env": {"FERMATA_TOKEN": %q}}}}`,
				e.baseURL,
				e.secret,
			),
		},
	}
	if e.inURL {
		snippets = append(snippets, Snippet{"A client that cannot send a header", e.url + "/token/" + e.secret})
	}
	return snippets
}

// ClaudeCode puts --header last, since it takes every word after it.
func (e Endpoint) ClaudeCode() string {
	return fmt.Sprintf(`claude mcp add --transport http fermata %s --header "Authorization: %s"`, ShellWord(e.url), e.authorization)
}

// CursorLink makes Cursor offer to add the server.
func (e Endpoint) CursorLink() string {
	config := base64.StdEncoding.EncodeToString([]byte(e.entry(`"url"`)))
	return "cursor://anysphere.cursor-deeplink/mcp/install?name=fermata&config=" + url.QueryEscape(config)
}

// VSCodeLink makes VS Code offer to add the server. It does not read "+" as a space.
func (e Endpoint) VSCodeLink() string {
	return "vscode:mcp/install?" + strings.ReplaceAll(url.QueryEscape(e.entry(`"name": "fermata", "type": "http", "url"`)), "+", "%20")
}

// file is a whole JSON file; clients differ in what they call its list and the URL.
func (e Endpoint) file(list, beforeURL string) string {
	return fmt.Sprintf(`{%q: {"fermata": %s}}`, list, e.entry(beforeURL))
}

func (e Endpoint) entry(beforeURL string) string {
	return fmt.Sprintf(`{%s: %q, "headers": {"Authorization": %q}}`, beforeURL, e.url, e.authorization)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWord quotes text, if it must, as one word of a POSIX shell.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"path"
	"strings"

	"github.com/fermata/fermata/workflow/effect"
)

// Config describes a [Server]. Its fields are the flags of "fermata serve".
type Config struct {
	// Dir is the data folder.
	Dir string
	// Rules, if set, is a folder whose files are published at start and when they change.
	Rules string
	// Listen is HOST:PORT. Port 0 picks a free port.
	Listen string
	// BaseURL starts every link. The default is the address listened on.
	BaseURL string
	// MCP serves /mcp whatever the stored switch says.
	MCP bool
	// NATSListen is the embedded server's address; it is not started if NATSURL is set.
	NATSListen, NATSURL string
	// Cluster keeps the log on the NATS servers at NATSURL, in so many replicas. It needs Key.
	Cluster        bool
	Replicas       int
	SMTP, MailFrom string
	// AllowHosts are private addresses that the http action may reach.
	AllowHosts []string
	// Key signs links. By default one is made in Dir.
	Key           []byte
	Vars, Secrets map[string]string
	// Actions are a program's own, beside the built-in ones.
	Actions []effect.Action
	Version string
	Logger  *slog.Logger

	SignIn     SignIn
	Upkeep     Upkeep
	Operations Operations
}

// ownPaths start the server's routes.
var ownPaths = strings.Fields(`/api/v1/ /mcp/ /f/ /r/ /hooks/ /assets/ /oauth/ /.well-known/ /healthz/ /readyz/ /metrics/ /debug/pprof/
	/sign-in/ /sign-out/ /enter/ /set-up/ /password/ /inbox/ /runs/ /rulesets/ /proposals/ /projects/ /settings/`)

// ParseBaseURL returns text as a base URL with no trailing slash, or says why it cannot be one.
func ParseBaseURL(text string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "":
		return nil, errors.New("it must read like https://example.com or https://example.com/fermata")
	case base.User != nil || strings.ContainsAny(text, "?#"):
		return nil, errors.New("it cannot hold a user, a query or a fragment")
	case base.Path != "" && base.Path != path.Clean(base.Path):
		return nil, errors.New(`its path cannot hold "//", "." or ".."`)
	}
	// The server answers both with and without the path, so it must tell the two apart.
	for _, route := range ownPaths {
		if base.Path != "" && (strings.HasPrefix(route, base.Path+"/") || strings.HasPrefix(base.Path+"/", route)) {
			return nil, fmt.Errorf("its path overlaps the server's own %s; choose another, such as /fermata", route)
		}
	}
	return base, nil
}

// localURL is where clients on this machine reach a listener.
func localURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

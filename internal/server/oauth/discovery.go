package oauth

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/services"
)

const (
	resourceMetadata = "/.well-known/oauth-protected-resource"
	serverMetadata   = "/.well-known/oauth-authorization-server"
)

var (
	endpointPath = regexp.MustCompile(`^(?:/mcp(?:/group/([\w-]{1,40}))?)?/?$`)
	grantTypes   = []string{"authorization_code", "refresh_token"}
)

// ResourceMetadataURL is where the document that describes /mcp is served.
func ResourceMetadataURL(e *services.All) string { return e.BaseURL() + resourceMetadata + "/mcp" }

func (s server) discoveryRoutes(mux *http.ServeMux) {
	issuer := s.engine.BaseURL()
	base, _ := url.Parse(issuer) // the engine has checked it
	metadata := object{
		"issuer":                                         issuer,
		"authorization_endpoint":                         issuer + "/oauth/authorize",
		"token_endpoint":                                 issuer + "/oauth/token",
		"registration_endpoint":                          issuer + "/oauth/register",
		"revocation_endpoint":                            issuer + "/oauth/revoke",
		"response_types_supported":                       []string{"code"},
		"response_modes_supported":                       []string{"query"},
		"grant_types_supported":                          grantTypes,
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          []string{"none"},
		"revocation_endpoint_auth_methods_supported":     []string{"none"},
		"client_id_metadata_document_supported":          true,
		"authorization_response_iss_parameter_supported": true,
	}
	serve := func(path string, document object) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, document) })
	}
	serve(serverMetadata, metadata)
	if base.Path != "" {
		serve(serverMetadata+base.EscapedPath(), metadata)
		// Of the places where MCP clients look, only OpenID's lies inside the path, which may be all that
		// a proxy forwards. They demand its three extra members, though no ID token is ever issued.
		openID := object{
			"jwks_uri":                              issuer + "/oauth/keys",
			"subject_types_supported":               []string{"public"},
			"id_token_signing_alg_values_supported": []string{},
		}
		maps.Copy(openID, metadata)
		serve("/.well-known/openid-configuration", openID)
		serve("/oauth/keys", object{"keys": []any{}})
	}

	// A group is described whether or not it exists, since a stranger may not learn that.
	describe := func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.Path, resourceMetadata)
		if !endpointPath.MatchString(path) { // at the host's root, the base URL's path comes after the document's name
			path = strings.TrimPrefix(path, base.Path)
		}
		if !endpointPath.MatchString(path) {
			http.NotFound(w, r)
			return
		}
		answer(w, http.StatusOK, object{
			"resource": issuer + path, "resource_name": "Fermata",
			"authorization_servers": []string{issuer}, "bearer_methods_supported": []string{"header"},
		})
	}
	mux.HandleFunc("GET "+resourceMetadata, describe)
	mux.HandleFunc("GET "+resourceMetadata+"/", describe)
}

// groupAt reads a resource indicator. The server as a whole stands for /mcp, which has no group.
func groupAt(baseURL, resource string) (group string, ok bool) {
	base, _ := url.Parse(baseURL)
	u, err := url.Parse(resource)
	if err != nil || origin(u) != origin(base) || u.User != nil || strings.Contains(resource, "#") {
		return "", false
	}
	path, inside := strings.CutPrefix(u.Path, base.Path)
	match := endpointPath.FindStringSubmatch(path)
	if !inside || match == nil {
		return "", false
	}
	return match[1], true
}

func origin(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

func wrongResource(baseURL string) string {
	return "resource must be " + baseURL + "/mcp, or a group's endpoint below it"
}

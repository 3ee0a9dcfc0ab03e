package mcp

import (
	"context"
	"io"
	"net/url"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	maxResourceBytes = 4 << 20

	markdownType = "text/markdown"
	yamlType     = "application/yaml"
)

// A resource is one kind of URI that a client can read.
type resource struct {
	template, name, description, mediaType string
	// pattern matches the URI without its query. Its groups become the reading's parts.
	pattern *regexp.Regexp
	query   forms.Fields
	allowed func(access.Principal) bool
	read    func(context.Context, resourceRequest) (*sdk.ResourceContents, error)
}

// A resourceRequest is one request for a resource.
type resourceRequest struct {
	*server
	kind  *resource
	p     access.Principal
	parts []string
	query values
}

func readsLogs(p access.Principal) bool { return p.Has(p.Grant.Logs, access.Read) }

var (
	resources = []*resource{
		runsResource, runResource, logResource, runFileResource, storageResource, contextResource, rulesetResource, docsResource,
	}

	runsResource = &resource{
		template: "fermata://runs{?ruleset,status,cursor,limit}", name: "runs", mediaType: wire.JSONType,
		description: "Runs, newest first, a page at a time.",
		pattern:     regexp.MustCompile(`^fermata://runs/?$`), query: runFilterParams, allowed: readsLogs,
		read: func(ctx context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			return jsonContents(r.engine.Runs.List(ctx, r.p, r.query.runFilter()))
		},
	}
	runResource = &resource{
		template: "fermata://runs/{id}", name: "run", mediaType: wire.JSONType,
		description: "A run's result, its exposed values and its files. You can subscribe to it.",
		pattern:     regexp.MustCompile(`^fermata://runs/([^/]+)$`), allowed: readsLogs,
		read: func(ctx context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			return jsonContents(r.engine.Runs.RunDetail(ctx, r.p, r.parts[0]))
		},
	}
	logResource = &resource{
		template: "fermata://runs/{id}/log{?cursor,limit}", name: "run_log", mediaType: wire.JSONType,
		description: "A run's events, oldest first, a page at a time. You can subscribe to it.",
		pattern:     regexp.MustCompile(`^fermata://runs/([^/]+)/log$`), query: forms.Fields{cursorParam, limitParam}, allowed: readsLogs,
		read: func(ctx context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			return jsonContents(r.engine.Runs.Events(ctx, r.p, r.parts[0], r.query.page()))
		},
	}
	runFileResource = &resource{
		template: "fermata://runs/{id}/files/{name}", name: "run_file", description: "A file attached to a run.",
		pattern: regexp.MustCompile(`^fermata://runs/([^/]+)/files/(.+)$`),
		allowed: func(p access.Principal) bool { return p.Has(p.Grant.LogFiles, access.Read) },
		read: func(ctx context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			return fileContents(r.engine.Runs.OpenRunFile(ctx, r.p, r.parts[0], r.parts[1]))
		},
	}
	storageResource = &resource{
		template: "fermata://storage/{+path}", name: "storage_file", description: "A file that rule sets share.",
		pattern: regexp.MustCompile(`^fermata://storage/(.+)$`),
		allowed: func(p access.Principal) bool { return p.Has(p.Grant.Storage, access.Read) },
		read: func(ctx context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			return fileContents(r.engine.Files.OpenFile(ctx, r.p, files.Storage, r.parts[0]))
		},
	}
	contextResource = &resource{
		template: "fermata://context/{+path}", name: "context_file", description: "A rule set's reference data, at RULESET/PATH.",
		pattern: regexp.MustCompile(`^fermata://context/(.+)$`),
		allowed: func(p access.Principal) bool { return p.Has(p.Grant.ContextFiles, access.Read) },
		read: func(ctx context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			return fileContents(r.engine.Files.OpenFile(ctx, r.p, files.Context, r.parts[0]))
		},
	}
	rulesetResource = &resource{
		template: "fermata://rulesets/{name}", name: "ruleset", description: "A rule set's source.", mediaType: yamlType,
		pattern: regexp.MustCompile(`^fermata://rulesets/([^/]+)$`),
		allowed: func(p access.Principal) bool { return p.CanUse("get_ruleset") },
		read: func(ctx context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			info, err := r.library.Ruleset(ctx, r.p, r.parts[0])
			return &sdk.ResourceContents{MIMEType: yamlType, Text: info.Source}, err
		},
	}
	docsResource = &resource{
		template: "fermata://docs/{topic}", name: "docs", description: "A page of Fermata's manual.", mediaType: markdownType,
		pattern: regexp.MustCompile(`^fermata://docs/([^/]+)$`),
		allowed: func(p access.Principal) bool { return p.CanUse("read_docs") },
		read: func(_ context.Context, r resourceRequest) (*sdk.ResourceContents, error) {
			t, err := findTopic(r.parts[0])
			return &sdk.ResourceContents{MIMEType: markdownType, Text: t.content}, err
		},
	}
)

func jsonContents[T any](data T, err error) (*sdk.ResourceContents, error) {
	if err != nil {
		return nil, err
	}
	return &sdk.ResourceContents{MIMEType: wire.JSONType, Text: string(wire.Encode(data))}, nil
}

func fileContents(info files.FileInfo, file io.ReadSeekCloser, err error) (*sdk.ResourceContents, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size > maxResourceBytes {
		return nil, fault.New(fault.TooLarge, "the file has %d bytes, and a resource holds at most %d MiB",
			info.Size, maxResourceBytes>>20).
			WithHint("Read it in parts with read_file, or download it through the API.")
	}
	data, err := io.ReadAll(file)
	if isText(data) {
		return &sdk.ResourceContents{MIMEType: info.Type, Text: string(data)}, err
	}
	return &sdk.ResourceContents{MIMEType: info.Type, Blob: data}, err
}

// locate finds what a URI names. What the principal may not read looks as if it did not exist.
func (s *server) locate(ctx context.Context, uri string) (resourceRequest, error) {
	r := resourceRequest{server: s, p: s.who()}
	u, err := url.Parse(uri)
	if err != nil {
		return r, fault.New(fault.Malformed, "the URI cannot be read").WithHint(`Write "%" in a path as %25.`)
	}
	for _, kind := range resources {
		match := kind.pattern.FindStringSubmatch(u.Scheme + "://" + u.Host + u.Path)
		if match == nil || !kind.allowed(r.p) {
			continue
		}
		pairs, err := url.ParseQuery(u.RawQuery)
		if err != nil {
			return r, fault.New(fault.Malformed, "the URI's query cannot be read: %v", err)
		}
		query := values{}
		for name := range pairs {
			query[name] = pairs.Get(name)
		}
		r.kind, r.parts = kind, match[1:]
		r.query, err = kind.query.Validate(ctx, query, nil)
		return r, err
	}
	return r, fault.New(fault.NotFound, "there is no such resource").WithHint("The resource templates show what you may read.")
}

func (s *server) readResource(ctx context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	r, err := s.locate(ctx, req.Params.URI)
	if err != nil {
		return nil, s.resourceError(req.Params.URI, err)
	}
	contents, err := r.kind.read(ctx, r)
	if err != nil {
		return nil, s.resourceError(req.Params.URI, err)
	}
	contents.URI = req.Params.URI
	return &sdk.ReadResourceResult{Cacheable: private, Contents: []*sdk.ResourceContents{contents}}, nil
}

// resourceError adds the URI to a refusal's data, as the protocol asks.
func (s *server) resourceError(uri string, err error) error {
	refusal := report(s.logger, err)
	failure := wire.RPCError(jsonrpc.CodeInvalidParams, refusal)
	failure.Data = wire.Encode(struct {
		*fault.Error
		URI string `json:"uri"`
	}{refusal, uri})
	return failure
}

func (s *server) templates() offers {
	templates := offers{}
	for _, r := range resources {
		if r.allowed(s.who()) {
			templates[r.template] = offer{add: func() {
				s.sdk.AddResourceTemplate(&sdk.ResourceTemplate{
					URITemplate: r.template, Name: r.name, Description: r.description, MIMEType: r.mediaType,
				}, s.readResource)
			}}
		}
	}
	return templates
}

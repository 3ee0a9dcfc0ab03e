package mcp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/fault"
)

// maxSectionPages keeps the whole list under the 64 pages after which the TypeScript client gives up.
const maxSectionPages = 20

// sections are the parts of resources/list, in order. list returns a page and the next one's cursor.
var sections = []struct {
	kind *resource
	list func(ctx context.Context, s *server, cursor string) ([]*sdk.Resource, string, error)
}{
	{runResource, listRuns},
	{storageResource, listFiles(files.Storage)},
	{contextResource, listFiles(files.Context)},
	{rulesetResource, listRulesets},
	{docsResource, listTopics},
}

// A bookmark is a place in the list of resources.
type bookmark struct {
	Section uint8  `json:"s"`
	Page    uint8  `json:"p"`
	Cursor  string `json:"c"`
}

// listResources goes on to the next section once one has ended, so no page is empty without cause.
func (s *server) listResources(ctx context.Context, req *sdk.ListResourcesRequest) (*sdk.ListResourcesResult, error) {
	var at bookmark
	if req.Params != nil && req.Params.Cursor != "" {
		data, err := base64.RawURLEncoding.DecodeString(req.Params.Cursor)
		if err != nil || json.Unmarshal(data, &at) != nil || int(at.Section) >= len(sections) {
			return nil, s.protocolError(fault.New(fault.Malformed, "the cursor is not one that this list gave"))
		}
	}
	result := &sdk.ListResourcesResult{Cacheable: private, Resources: []*sdk.Resource{}}
	for ; int(at.Section) < len(sections); at = (bookmark{Section: at.Section + 1}) {
		section := sections[at.Section]
		if !section.kind.allowed(s.who()) {
			continue
		}
		page, next, err := section.list(ctx, s, at.Cursor)
		if err != nil {
			return nil, s.protocolError(err)
		}
		result.Resources = append(result.Resources, page...)
		if next != "" && at.Page < maxSectionPages-1 {
			result.NextCursor = base64.RawURLEncoding.EncodeToString(wire.Encode(bookmark{at.Section, at.Page + 1, next}))
			break
		}
	}
	return result, nil
}

func listRuns(ctx context.Context, s *server, cursor string) (list []*sdk.Resource, next string, err error) {
	page, err := s.engine.Runs.List(ctx, s.who(), runs.RunFilter{Page: journal.Page{Cursor: cursor}})
	for _, run := range page.Runs {
		uri := "fermata://runs/" + run.RunID
		list = append(list, &sdk.Resource{
			URI: uri, Name: run.RunID, Title: fmt.Sprintf("%s: %s", run.Ruleset, run.Status), MIMEType: wire.JSONType,
			Description: fmt.Sprintf("Started at %s. Its log is %s/log.", run.StartedAt.Format(time.RFC3339), uri),
		})
	}
	return list, page.NextCursor, err
}

func listFiles(kind files.FileKind) func(context.Context, *server, string) ([]*sdk.Resource, string, error) {
	return func(ctx context.Context, s *server, cursor string) (list []*sdk.Resource, next string, err error) {
		page, err := s.engine.Files.List(ctx, s.who(), kind, "", journal.Page{Cursor: cursor})
		for _, file := range page.Files {
			uri := url.URL{Scheme: "fermata", Host: string(kind), Path: "/" + file.Path}
			list = append(list, &sdk.Resource{
				URI: uri.String(), Name: file.Path, Description: "A " + string(kind) + " file.", MIMEType: file.Type, Size: file.Size,
			})
		}
		return list, page.NextCursor, err
	}
}

func listRulesets(ctx context.Context, s *server, _ string) (list []*sdk.Resource, next string, err error) {
	found, err := s.library.Rulesets(ctx, s.who(), "")
	for _, rs := range found {
		list = append(list, &sdk.Resource{
			URI: "fermata://rulesets/" + rs.Name, Name: rs.Name, Title: rs.Title, Description: rs.Description, MIMEType: yamlType,
		})
	}
	return list, "", err
}

func listTopics(context.Context, *server, string) (list []*sdk.Resource, next string, err error) {
	for _, t := range manual() {
		list = append(list, &sdk.Resource{
			URI: "fermata://docs/" + t.Name, Name: t.Name, Title: t.Title, Description: docsResource.description, MIMEType: markdownType,
		})
	}
	return list, "", nil
}

package api

import (
	"errors"
	"io"
	"mime/multipart"
	"reflect"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const maxSourceBytes = 512 << 10

const multipartType = "multipart/form-data"

type (
	rulesetList struct {
		Rulesets []catalog.RulesetInfo `json:"rulesets"`
	}
	versionList struct {
		Versions []catalog.RulesetVersion `json:"versions"`
	}
	publishedOne struct {
		catalog.PublishedRuleset
		Warnings ruleset.Problems `json:"warnings,omitempty"`
	}
	sourceFiles struct {
		Files []catalog.SourceFile `json:"files"`
	}
	sourceUploads struct {
		Files []string `json:"files" jsonschema:"One part for each file."`
	}
	rollbackRequest struct {
		Version string `json:"version" jsonschema:"A version or its start; by default, the previous one."`
	}
)

func rulesetRoutes(e *services.All) resource {
	const all, one = v1 + "/rulesets", v1 + "/rulesets/{name}"
	setEnabled := func(on bool) endpoint {
		return gives(func(c *call) (catalog.RulesetInfo, error) {
			return e.Catalog.SetEnabled(c.ctx, c.by, c.PathValue("name"), on)
		})
	}
	return resource{"rulesets", []route{{
		method: "GET", path: all, id: "listRulesets", summary: "List rule sets",
		parameters: []parameter{query("query", "string", "Words to look for.")},
		endpoint: gives(func(c *call) (rulesetList, error) {
			found, err := e.Catalog.Rulesets(c.ctx, c.by, c.query("query"))
			return rulesetList{append([]catalog.RulesetInfo{}, found...)}, err
		}),
	}, {
		method: "POST", path: all, id: "publishRulesets", summary: "Publish several rule sets, all or none",
		endpoint: gives(func(c *call) (catalog.Published, error) {
			files, err := c.readSources()
			if err != nil {
				return catalog.Published{}, err
			}
			return e.Catalog.Publish(c.ctx, c.by, files...)
		}).taking(sourcesContent),
	}, {
		method: "PUT", path: one, id: "publishRuleset", summary: "Publish a rule set from its YAML or JSON",
		endpoint: gives(func(c *call) (publishedOne, error) {
			source, err := c.readBody()
			if err != nil {
				return publishedOne{}, err
			}
			if len(source) > maxSourceBytes {
				return publishedOne{}, fault.New(fault.TooLarge, "the file is larger than the limit of %d KiB", maxSourceBytes>>10)
			}
			name := c.PathValue("name")
			published, err := e.Catalog.PublishAs(c.ctx, c.by, name, ruleset.File{Path: name + ".yaml", Content: source})
			if err != nil {
				return publishedOne{}, err
			}
			return publishedOne{published.Rulesets[0], published.Warnings}, nil
		}).taking(content{"application/yaml": nil, jsonType: nil}),
	}, {
		method: "GET", path: one, id: "getRuleset", summary: "Read a rule set",
		endpoint: gives(func(c *call) (catalog.RulesetInfo, error) { return e.Catalog.Ruleset(c.ctx, c.by, c.PathValue("name")) }),
	}, {
		method: "DELETE", path: one, id: "deleteRuleset", summary: "Delete a rule set; its open runs still finish",
		endpoint: does(func(c *call) error { return e.Catalog.DeleteRuleset(c.ctx, c.by, c.PathValue("name")) }),
	}, {
		method: "POST", path: one + "/enable", id: "enableRuleset", summary: "Let a rule set start again",
		endpoint: setEnabled(true),
	}, {
		method: "POST", path: one + "/disable", id: "disableRuleset", summary: "Stop new runs of a rule set",
		endpoint: setEnabled(false),
	}, {
		method: "GET", path: one + "/versions", id: "listVersions", summary: "List a rule set's versions",
		endpoint: gives(func(c *call) (versionList, error) {
			versions, err := e.Catalog.Versions(c.ctx, c.by, c.PathValue("name"))
			return versionList{versions}, err
		}),
	}, {
		method: "POST", path: one + "/rollback", id: "rollBackRuleset", summary: "Make an earlier version the current one",
		endpoint: exchanges(func(c *call, r rollbackRequest) (catalog.RulesetInfo, error) {
			return e.Catalog.Rollback(c.ctx, c.by, c.PathValue("name"), r.Version)
		}),
	}}}
}

// sourcesContent is the body that readSources takes.
var sourcesContent = content{jsonType: reflect.TypeFor[sourceFiles](), multipartType: reflect.TypeFor[sourceUploads]()}

func (c *call) readSources() ([]ruleset.File, error) {
	if c.mediaType() == multipartType {
		c.Body = io.NopCloser(c.body(host.MaxRequestBytes))
		parts, err := c.MultipartReader()
		if err != nil {
			return nil, badMultipart(err)
		}
		return readSourceParts(parts)
	}
	sources, err := readJSON[sourceFiles](c)
	return filesOf(sources.Files), err
}

func filesOf(sources []catalog.SourceFile) (files []ruleset.File) {
	for _, f := range sources {
		files = append(files, ruleset.File{Path: f.Path, Content: []byte(f.Content)})
	}
	return files
}

func readSourceParts(parts *multipart.Reader) (files []ruleset.File, _ error) {
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A body that breaks off gives a wrapped EOF.
			return files, nil
		}
		if err != nil {
			return nil, badMultipart(err)
		}
		if part.FormName() != "files" || part.FileName() == "" {
			return nil, fault.New(fault.Malformed, `the part %.100q is not a file named "files"`, part.FormName())
		}
		source, err := io.ReadAll(part)
		if err != nil {
			return nil, badMultipart(err)
		}
		files = append(files, ruleset.File{Path: part.FileName(), Content: source})
	}
}

func badMultipart(err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return fault.New(fault.Malformed, "the multipart body cannot be read: %.200v", err)
}

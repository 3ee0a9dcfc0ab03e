package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const jsonType = "application/json"

var pathParam = &forms.Field{
	Name:        "path",
	Type:        forms.String,
	Required:    true,
	Description: "The file's path, such as invoices/2026/a.json.",
}

// asRun is who saves and loads for a run. A rule set is trusted as its publisher is.
func asRun(call effect.Call) access.Principal {
	p := access.Operator()
	p.Name = "run " + call.RunID
	return p
}

// SaveAction returns the action save. With a nil Service it can only be checked.
func SaveAction(svc *Service) effect.Action {
	return effect.Action{
		EffectSpec: ruleset.EffectSpec{
			Name: "save", Description: "Writes a storage file.", Local: true,
			GivesFile: func(map[string]any) bool { return true },
			Params: forms.Fields{
				pathParam,
				{Name: "content", Type: forms.Any, Description: "Text, a file, or any other value, which is saved as JSON."},
			},
		},
		Perform: func(ctx context.Context, call effect.Call) (any, error) {
			name, err := call.Confined("path", "/")
			if err != nil {
				return nil, err
			}
			value := call.Params["content"]
			file, _ := run.FileOf(value)
			mediaType := file.Type
			content, err := call.Open(value)
			if errors.Is(err, ErrNotAFile) {
				mediaType, content = jsonType, io.NopCloser(strings.NewReader(expr.Text(value)))
				if _, isText := value.(string); isText || value == nil {
					mediaType = ""
				}
			} else if err != nil {
				return nil, FileFailure(name, err)
			}
			defer content.Close()
			info, err := svc.SaveFile(ctx, asRun(call), Storage, name, mediaType, content)
			return fileValue(info), FileFailure(name, err)
		},
	}
}

// LoadAction returns the action load. With a nil Service it can only be checked.
func LoadAction(svc *Service) effect.Action {
	return effect.Action{
		EffectSpec: ruleset.EffectSpec{
			Name: "load", Description: "Reads a storage file, or a context file of this rule set.", Local: true, ReadOnly: true,
			GivesFile: func(params map[string]any) bool { return params["as"] == "file" },
			Params: forms.Fields{
				pathParam,
				{Name: "from", Type: forms.String, Options: []any{string(Storage), string(Context)}, Default: string(Storage)},
				{
					Name:        "as",
					Type:        forms.String,
					Options:     []any{"text", "json", "file"},
					Description: "By default json for a JSON file, and text for any other.",
				},
			},
		},
		Perform: func(ctx context.Context, call effect.Call) (any, error) {
			name, err := call.Confined("path", "/")
			if err != nil {
				return nil, err
			}
			kind := Storage
			if call.Params["from"] == string(Context) {
				kind, name = Context, call.Ruleset+"/"+name
			}
			info, content, err := svc.OpenFile(ctx, asRun(call), kind, name)
			if err != nil {
				return nil, FileFailure(name, err)
			}
			defer content.Close()
			value, err := readAs(expr.Text(call.Params["as"]), info, content)
			if call.Params["as"] == "file" { // the run is about to refer to the content
				err = journal.Refusal(svc.blobs.Claim(ctx, info.Digest))
			}
			return value, FileFailure(name, err)
		},
	}
}

func readAs(format string, info FileInfo, content io.Reader) (any, error) {
	const asFile = "; load it with as: file"
	switch {
	case format == "file":
		return fileValue(info), nil
	case info.Size > run.MaxContextBytes:
		return nil, fault.New(fault.TooLarge, "it is past the %d KiB of a run's context"+asFile, run.MaxContextBytes>>10)
	}
	raw, err := io.ReadAll(content)
	if err != nil {
		return nil, journal.Refusal(err)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	switch {
	case err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, fault.New(fault.Malformed, "it is not text in UTF-8, or in UTF-16 with a byte order mark"+asFile)
	case format == "text", format == "" && info.Type != jsonType:
		return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
	}
	value, err := expr.ParseJSON(text)
	if err != nil {
		return nil, fault.New(fault.Malformed, "it is not JSON: %v", err)
	}
	return value, nil
}

func fileValue(info FileInfo) map[string]any {
	return ValueOf(run.File{Name: path.Base(info.Path), Type: info.Type, Size: info.Size, Digest: info.Digest})
}

// FileFailure turns a refusal about a file into the failure of an action. It keeps nil.
func FileFailure(name string, err error) error {
	if err == nil {
		return nil
	}
	refusal := fault.From(err)
	return &effect.Error{
		Code:      string(refusal.Code),
		Message:   fmt.Sprintf("%q: %s", name, refusal.Message),
		Permanent: refusal.Code != fault.Unavailable,
	}
}

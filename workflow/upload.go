package workflow

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"path"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// Upload stores a file, and returns the value to give a file field. link is that of
// the form which the file answers, or empty for the inputs of a run.
func (e *Engine) Upload(ctx context.Context, p access.Principal, link, name, mediaType string, content io.Reader) (map[string]any, error) {
	if err := e.mayUpload(ctx, p, link); err != nil {
		return nil, err
	}
	name, err := fileName(name)
	if err != nil {
		return nil, fault.New(fault.InvalidValues, "the file %v", err)
	}
	file, err := e.storeFile(ctx, name, mediaType, content)
	if err != nil {
		return nil, err
	}
	value := valueOf(file)
	value["receipt"] = e.receipt(value)
	return value, nil
}

func (e *Engine) mayUpload(ctx context.Context, p access.Principal, link string) error {
	if link == "" {
		if p.IsAdmin() || len(e.Callable(p)) > 0 || p.CanUse("run_ruleset") || p.CanUse("submit_form") {
			return nil
		}
		return fault.New(fault.Forbidden, "uploading needs a token that can start runs or answer forms")
	}
	form, err := e.Form(ctx, p, link)
	switch {
	case err != nil:
		return err
	case form.Refusal != nil:
		return form.Refusal
	case !form.Fields.HasFiles():
		return fault.New(fault.InvalidValues, "this form takes no file")
	}
	return nil
}

// fileName drops the folders that some browsers send along.
func fileName(given string) (string, error) {
	name := path.Base(strings.ReplaceAll(strings.TrimSpace(given), `\`, "/"))
	if access.CheckPath(name) != nil {
		return "", errors.New("needs a name such as report.pdf")
	}
	return name, nil
}

func valueOf(file run.File) map[string]any {
	value, _ := expr.Normalize(file) // it has only text and a number
	return value.(map[string]any)
}

// receipt proves that the holder of a file's value sent its content, and did not merely learn its digest.
func (e *Engine) receipt(file map[string]any) string { return e.sign("upload", expr.Text(file)) }

// admitFiles turns the values of file fields into their stored form. Each must be an
// upload's receipt, a prefill, or a content, which is returned to be stored if all goes well.
func (e *Engine) admitFiles(ctx context.Context, fields forms.Fields, values map[string]any) (_ map[string]any, contents [][]byte, _ error) {
	if !fields.HasFiles() {
		return values, nil, nil
	}
	prefilled := map[string]bool{}
	_, _ = fields.MapFiles(fields.Prefill(), func(_ string, value any) (any, error) { // never fails
		prefilled[expr.Text(value)] = true
		return value, nil
	})
	values, err := fields.MapFiles(values, func(path string, value any) (any, error) {
		if text, ok := value.(string); ok {
			if text == forms.Masked {
				return text, nil
			}
			value, _ = expr.ParseJSON([]byte(text)) // what is no JSON is refused below
		}
		given, _ := value.(map[string]any)
		file := maps.Clone(given)
		delete(file, "receipt")
		if prefilled[expr.Text(file)] {
			return file, nil
		}
		if hmac.Equal([]byte(expr.Text(given["receipt"])), []byte(e.receipt(file))) {
			return file, e.claimUpload(ctx, path, file)
		}
		file, content, err := inlineFile(given)
		if err != nil {
			return nil, forms.Errors{path: err.Error()}
		}
		contents = append(contents, content)
		return file, nil
	})
	return values, contents, err
}

func inlineFile(given map[string]any) (value map[string]any, content []byte, err error) {
	text, isText := given["content"].(string)
	encoded, isEncoded := given["content_base64"].(string)
	if isText == isEncoded {
		return nil, nil, errors.New("must be an upload, or have a name and either content or content_base64")
	}
	if content = []byte(text); isEncoded {
		if content, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return nil, nil, errors.New("has a content_base64 that is not base64")
		}
	}
	name, err := fileName(expr.Text(given["name"]))
	if err != nil {
		return nil, nil, err
	}
	digest, size, err := blob.Digest(bytes.NewReader(content))
	return valueOf(run.File{Name: name, Type: mediaTypeOf(name, expr.Text(given["type"])), Size: size, Digest: digest}), content, err
}

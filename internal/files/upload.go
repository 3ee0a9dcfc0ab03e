package files

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"maps"
	"path"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

// FileName drops the folders that some browsers send along.
func FileName(given string) (string, error) {
	name := path.Base(strings.ReplaceAll(strings.TrimSpace(given), `\`, "/"))
	if access.CheckPath(name) != nil {
		return "", errors.New("needs a name such as report.pdf")
	}
	return name, nil
}

// ValueOf is a file as rules see it.
func ValueOf(file run.File) map[string]any {
	value, _ := expr.Normalize(file) // it has only text and a number
	return value.(map[string]any)
}

// Receipt proves that the holder of a file's value sent its content, and did not merely learn its digest.
func (svc *Service) Receipt(file map[string]any) string { return svc.Sign("upload", expr.Text(file)) }

// AdmitFiles turns the values of file fields into their stored form. Each must be an
// upload's receipt, a prefill, or a content, which is returned to be stored if all goes well.
func (svc *Service) AdmitFiles(
	ctx context.Context,
	fields forms.Fields,
	values map[string]any,
) (_ map[string]any, contents [][]byte, _ error) {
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
		if hmac.Equal([]byte(expr.Text(given["receipt"])), []byte(svc.Receipt(file))) {
			return file, svc.claimUpload(ctx, path, file)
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
	name, err := FileName(expr.Text(given["name"]))
	if err != nil {
		return nil, nil, err
	}
	digest, size, err := blob.Digest(bytes.NewReader(content))
	return ValueOf(run.File{Name: name, Type: mediaTypeOf(name, expr.Text(given["type"])), Size: size, Digest: digest}), content, err
}

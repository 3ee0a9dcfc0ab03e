package ui

import (
	"cmp"
	"encoding/json"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/fault"
)

// readAnswer reads a post, and streams its files into the engine. Those for a closed form are skipped.
func (s *site) readAnswer(w http.ResponseWriter, r *http.Request, v visit) (*post, error) {
	receipts, failures := url.Values{}, map[string]string{}
	var failure *fault.Error
	posted, err := readPost(w, r, func(part *multipart.Part) bool {
		if v.form == nil {
			return true
		}
		name := part.FormName()
		if !takesFiles(v.form.Fields, name) {
			return false
		}
		receipt, err := s.engine.Runs.Upload(r.Context(), v.who, v.token, part.FileName(), part.Header.Get("Content-Type"), part)
		if err != nil {
			failure = cmp.Or(failure, fault.From(err))
			failures[name] = "was not uploaded: " + fault.From(err).Message
			receipts.Add(name, "")
			return true
		}
		receipts.Add(name, expr.Text(receipt))
		return true
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(posted.inputs, receipts)
	for name := range posted.inputs {
		if field, kept := strings.CutPrefix(name, keptPrefix); kept && posted.inputs.Get(field) == "" {
			posted.inputs.Set(field, posted.inputs.Get(name))
		}
	}
	if failure != nil {
		posted.uploadFailure = fault.New(failure.Code, "%s", failure.Message).WithCause(failure.Unwrap())
		posted.uploadFailure.Fields = failures
	}
	return posted, nil
}

// takesFiles reports whether an input's name leads to a file field, or to a list of files.
func takesFiles(fields forms.Fields, name string) bool {
	f := &forms.Field{Fields: fields}
	for step := range strings.SplitSeq(name, ".") {
		if f = cmp.Or(f.Items, f.Fields.Get(step)); f == nil || f.ReadOnly {
			return false
		}
	}
	return cmp.Or(f.Items, f).Type == forms.File
}

// fileRecord reads a file field's value: a receipt as posted, or a prefill. It is nil for anything else.
func fileRecord(value any) map[string]any {
	if text, ok := value.(string); ok {
		value, _ = expr.ParseJSON([]byte(text))
	}
	record, _ := value.(map[string]any)
	return record
}

// mapFileRecords replaces each file's record. What is no record is left for the engine to refuse.
func mapFileRecords(fields forms.Fields, values map[string]any, f func(map[string]any) any) map[string]any {
	mapped, _ := fields.MapFiles(values, func(_ string, value any) (any, error) {
		if record := fileRecord(value); record != nil {
			return f(record), nil
		}
		return value, nil
	})
	return mapped
}

// An attachment is a file that a field already holds.
type attachment struct {
	name, size string
	receipt    string // empty for a prefill
}

func attachmentOf(value any) *attachment {
	record := fileRecord(value)
	if record == nil {
		return nil
	}
	size, _ := strconv.ParseInt(expr.Text(record["size"]), 10, 64)
	receipt, _ := value.(string)
	return &attachment{expr.Text(record["name"]), byteSize(size), receipt}
}

// upperBound is a field's max as a count, or the limit if that is lower.
func upperBound(f *forms.Field, limit int64) int64 {
	if most, err := json.Number(expr.Text(f.Max)).Int64(); err == nil {
		return min(most, limit)
	}
	return limit
}

func maxFileBytes(f *forms.Field) int64 { return upperBound(f, host.MaxFileBytes) }

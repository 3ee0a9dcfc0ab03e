package formpage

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
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/fault"
)

// ReadAnswer reads a post, and streams its files into the engine. Those for a closed form are skipped.
func ReadAnswer(w http.ResponseWriter, r *http.Request, uploads *runs.Service, v Visit) (*web.Post, error) {
	receipts, failures := url.Values{}, map[string]string{}
	var failure *fault.Error
	posted, err := web.ReadPost(w, r, func(part *multipart.Part) bool {
		if v.Form == nil {
			return true
		}
		name := part.FormName()
		if !takesFiles(v.Form.Fields, name) {
			return false
		}
		receipt, err := uploads.Upload(r.Context(), v.Who, v.token, part.FileName(), part.Header.Get("Content-Type"), part)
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
	maps.Copy(posted.Inputs, receipts)
	for name := range posted.Inputs {
		if field, kept := strings.CutPrefix(name, web.KeptPrefix); kept && posted.Inputs.Get(field) == "" {
			posted.Inputs.Set(field, posted.Inputs.Get(name))
		}
	}
	if failure != nil {
		posted.UploadFailure = fault.New(failure.Code, "%s", failure.Message).WithCause(failure.Unwrap())
		posted.UploadFailure.Fields = failures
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

func attachmentOf(value any) *web.Attachment {
	record := fileRecord(value)
	if record == nil {
		return nil
	}
	size, _ := strconv.ParseInt(expr.Text(record["size"]), 10, 64)
	receipt, _ := value.(string)
	return &web.Attachment{Name: expr.Text(record["name"]), Size: web.ByteSize(size), Receipt: receipt}
}

// upperBound is a field's max as a count, or the limit if that is lower.
func upperBound(f *forms.Field, limit int64) int64 {
	if most, err := json.Number(expr.Text(f.Max)).Int64(); err == nil {
		return min(most, limit)
	}
	return limit
}

func maxFileBytes(f *forms.Field) int64 { return upperBound(f, host.MaxFileBytes) }

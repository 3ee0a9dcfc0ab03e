package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/fault"
)

// A boundedBody fails with errors that blame the caller, whoever reads it.
type boundedBody struct {
	r               io.Reader
	declared, limit int64
}

func (c *call) body(limit int64) io.Reader {
	return &boundedBody{http.MaxBytesReader(c.w, c.Body, limit), c.ContentLength, limit}
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.declared > b.limit {
		return 0, b.tooLarge()
	}
	n, err := b.r.Read(p)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return n, b.tooLarge()
	}
	return n, fault.New(fault.Malformed, "the request's body broke off before its end").WithCause(err)
}

func (b *boundedBody) tooLarge() error {
	return fault.New(fault.TooLarge, "the request's body is larger than the limit of %d MiB", b.limit>>20)
}

func (c *call) readBody() ([]byte, error) { return io.ReadAll(c.body(host.MaxRequestBytes)) }

// mediaType is the body's type without its parameters, in lower case.
func (c *call) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	return mediaType
}

// readJSON decodes the body, whatever its Content-Type claims. An empty one is {}.
func readJSON[T any](c *call) (v T, _ error) {
	data, err := c.readBody()
	if err == nil {
		err = admission.Decode(c.ctx, data)
	}
	if err != nil {
		return v, err
	}
	if !utf8.Valid(data) {
		return v, fault.New(fault.Malformed, "the body is not UTF-8 text").WithHint("Save the JSON as UTF-8 and send it again.")
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(text) == 0 {
		text = []byte("{}")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&v); err == nil && decoder.InputOffset() == int64(len(text)) {
		return v, nil
	}
	if _, err := expr.ParseJSON(data); err != nil {
		return v, fault.New(fault.Malformed, "%v", err)
	}
	return v, explainMismatch(reflect.TypeFor[T](), err)
}

// explainMismatch explains, without Go's words, why well-formed JSON does not fit t.
func explainMismatch(t reflect.Type, err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		place := "the body"
		if wrong.Field != "" {
			place = strconv.Quote(wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:])
		}
		return fault.New(fault.Malformed, "%s holds a JSON %.40s where %s belongs", place, wrong.Value, kindNames[wrong.Type.Kind()])
	}
	// encoding/json has no error type for an unknown key.
	key, unquoteErr := strconv.Unquote(strings.TrimPrefix(err.Error(), "json: unknown field "))
	if unquoteErr != nil {
		return fault.New(fault.Malformed, "%v", err)
	}
	known := schemaOf(t).PropertyOrder
	return fault.New(fault.Malformed, "unknown key %.100q%s", key, suggest.Hint(key, known)).
		WithHint("The body takes " + strings.Join(known, ", ") + ".")
}

var kindNames = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Int64: "a whole number", reflect.String: "a string",
	reflect.Slice: "an array", reflect.Map: "an object", reflect.Struct: "an object",
}

func writeJSON(w http.ResponseWriter, status int, mediaType string, v any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // it fails only if the caller has left
}

package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	// Revisions are dates, so they sort as text.
	firstStatelessRevision = "2026-07-28"

	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"

	methodInitialize = "initialize"
	methodCancelled  = "notifications/cancelled"
	methodListen     = "subscriptions/listen"

	jsonType    = "application/json"
	eventStream = "text/event-stream"

	maxBatch = 100
)

var byteOrderMark = []byte("\uFEFF")

// An envelope is what routing needs of a JSON-RPC message.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Meta struct {
			ProgressToken json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
}

func (e envelope) isCall() bool { return e.Method != "" && e.ID != nil }

// envelopes are the messages of one request. The oldest revision allows several.
type envelopes []envelope

func parseEnvelopes(data []byte) (envelopes, error) {
	sent := make(envelopes, 1)
	var into any = &sent[0]
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		into = &sent
	}
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(mismatch.Field, "params") {
		err = nil // the SDK words that
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fault.New(fault.Malformed, "the message is not JSON: %v, at byte %d", syntax, syntax.Offset)
	}
	if err != nil {
		return nil, fault.New(fault.Malformed, "the message is not JSON-RPC: it must be an object whose method is text")
	}
	if len(sent) > maxBatch {
		return nil, fault.New(fault.TooLarge, "a batch holds at most %d messages", maxBatch)
	}
	return sent, nil
}

// calls counts generously: the SDK reads names case-sensitively and this package
// does not, so in a batch every message counts.
func (es envelopes) calls() int {
	if len(es) == 1 && es[0].ID == nil {
		return 0
	}
	return len(es)
}

func (es envelopes) has(method string) bool {
	return slices.ContainsFunc(es, func(e envelope) bool { return e.Method == method })
}

// needStream is false for a tool call that will be told nothing before its result.
func (es envelopes) needStream() bool {
	return len(es) != 1 || es[0].Method != "tools/call" || es[0].Params.Meta.ProgressToken != nil
}

// id is that of a lone call, or nil.
func (es envelopes) id() json.RawMessage {
	if len(es) == 1 && es[0].isCall() {
		return es[0].ID
	}
	return nil
}

// peek reads the messages of a POST, and leaves its body to be read again.
func peek(w http.ResponseWriter, r *http.Request) (envelopes, error) {
	if r.Method != http.MethodPost {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, host.MaxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fault.New(fault.TooLarge, "a request holds at most %d MiB", host.MaxRequestBytes>>20)
	}
	if err != nil {
		return nil, fault.New(fault.Malformed, "the request's body ended early")
	}
	if err := admission.Decode(r.Context(), body); err != nil {
		return nil, err
	}
	body = bytes.TrimPrefix(body, byteOrderMark)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return parseEnvelopes(body)
}

func errorResponse(id json.RawMessage, err *jsonrpc.Error) []byte {
	return encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": err})
}

// encode is for values that always have a JSON form. It leaves <, > and & as a model can read them.
func encode(v any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

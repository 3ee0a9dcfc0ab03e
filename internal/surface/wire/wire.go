// Package wire reads and writes the JSON-RPC messages of MCP, for the server and the bridge alike.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/workflow/fault"
)

// The protocol's names.
const (
	// Revisions are dates, so they sort as text.
	FirstStatelessRevision = "2026-07-28"

	HeaderSession = "Mcp-Session-Id"
	HeaderVersion = "Mcp-Protocol-Version"

	MethodInitialize = "initialize"
	MethodCancelled  = "notifications/cancelled"
	MethodListen     = "subscriptions/listen"

	JSONType    = "application/json"
	EventStream = "text/event-stream"

	maxBatch = 100
)

// ByteOrderMark is dropped from the start of a message.
var ByteOrderMark = []byte("\uFEFF")

// An Envelope is what routing needs of a JSON-RPC message.
type Envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Meta struct {
			ProgressToken json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
}

// IsCall reports whether the message wants an answer.
func (e Envelope) IsCall() bool { return e.Method != "" && e.ID != nil }

// Envelopes are the messages of one request. The oldest revision allows several.
type Envelopes []Envelope

func parseEnvelopes(data []byte) (Envelopes, error) {
	sent := make(Envelopes, 1)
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

// Calls counts generously: the SDK reads names case-sensitively and this package
// does not, so in a batch every message counts.
func (es Envelopes) Calls() int {
	if len(es) == 1 && es[0].ID == nil {
		return 0
	}
	return len(es)
}

// Has reports whether one of the messages has this method.
func (es Envelopes) Has(method string) bool {
	return slices.ContainsFunc(es, func(e Envelope) bool { return e.Method == method })
}

// NeedStream is false for a tool call that will be told nothing before its result.
func (es Envelopes) NeedStream() bool {
	return len(es) != 1 || es[0].Method != "tools/call" || es[0].Params.Meta.ProgressToken != nil
}

// ID is that of a lone call, or nil.
func (es Envelopes) ID() json.RawMessage {
	if len(es) == 1 && es[0].IsCall() {
		return es[0].ID
	}
	return nil
}

// Peek reads the messages of a POST, and leaves its body to be read again.
func Peek(w http.ResponseWriter, r *http.Request) (Envelopes, error) {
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
	body = bytes.TrimPrefix(body, ByteOrderMark)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return parseEnvelopes(body)
}

// ErrorResponse answers the call with this id.
func ErrorResponse(id json.RawMessage, err *jsonrpc.Error) []byte {
	return Encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": err})
}

// Encode is for values that always have a JSON form. It leaves <, > and & as a model can read them.
func Encode(v any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// InterruptedHint goes with a call whose outcome is unknown.
const InterruptedHint = "The call may have taken effect: look with list_runs or get_run before trying again."

// Explain words a refusal for a model.
func Explain(refusal *fault.Error) string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s. %s", refusal.Code, strings.TrimSuffix(refusal.Message, "."), refusal.Hint))
}

// RPCError gives a refusal this code, unless the fault is the server's.
func RPCError(code int64, refusal *fault.Error) *jsonrpc.Error {
	if refusal.Status() >= http.StatusInternalServerError {
		code = jsonrpc.CodeInternalError
	}
	return &jsonrpc.Error{Code: code, Message: Explain(refusal), Data: Encode(refusal)}
}

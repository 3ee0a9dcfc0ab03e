package bridge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/fault"
)

// client follows no redirect, which would turn a POST into a GET.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// request returns the server's response, whatever its status. The caller closes its body.
func (b *bridge) request(ctx context.Context, method, session string, m message) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, b.url, bytes.NewReader(m.raw))
	if err != nil {
		return nil, fault.New(fault.Malformed, "the server's address cannot be used: %v", err)
	}
	r.Header.Set("Authorization", "Bearer "+b.token)
	r.Header.Set("Content-Type", wire.JSONType)
	r.Header.Set("Accept", wire.JSONType+", "+wire.EventStream)
	if revision := m.Params.Meta.Revision; revision != "" {
		r.Header.Set(wire.HeaderVersion, revision)
		r.Header.Set("Mcp-Method", m.Method)
		if name := cmp.Or(m.Params.Name, m.Params.URI); name != "" {
			r.Header.Set("Mcp-Name", "=?base64?"+base64.StdEncoding.EncodeToString([]byte(name))+"?=")
		}
	} else if session != "" {
		r.Header.Set(wire.HeaderSession, session)
	}
	response, err := client.Do(r)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "the server did not answer: %v", err).
			WithHint("Check that it is running. " + wire.InterruptedHint)
	}
	return response, nil
}

// exchange makes one request, and hands each message of its response to deliver.
func (b *bridge) exchange(ctx context.Context, method, session string, m message, deliver func([]byte)) (status int, _ error) {
	response, err := b.request(ctx, method, session, m)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, receive(response, deliver)
}

func receive(response *http.Response, deliver func([]byte)) error {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), wire.EventStream) {
		body, _ := io.ReadAll(response.Body) // what is cut is no message
		if response.StatusCode >= http.StatusMultipleChoices {
			return refusalIn(response, body, deliver)
		}
		deliver(body)
		return nil
	}
	for reader := bufio.NewReader(response.Body); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return nil //nolint:nilerr // the caller knows whether its answer came
		}
		if data, isData := bytes.CutPrefix(line, []byte("data:")); isData { // the server puts each message on one line
			deliver(data)
		}
	}
}

// refusalIn reads a refusal of the handler, or of the server around it. Any other
// JSON-RPC error belongs to the protocol, and is delivered as it is.
func refusalIn(response *http.Response, body []byte, deliver func([]byte)) error {
	var refusal struct {
		Error                       *struct{ Data json.RawMessage }
		Code, Detail, Hint, Message string
	}
	if json.Unmarshal(body, &refusal) == nil && refusal.Error != nil {
		if _ = json.Unmarshal(refusal.Error.Data, &refusal); refusal.Code == "" {
			deliver(body)
		}
	}
	if refusal.Code == "" {
		return fault.New(fault.Unavailable, "the server answered %s: %.200q", response.Status, bytes.TrimSpace(body))
	}
	return fault.New(fault.Code(refusal.Code), "%s", cmp.Or(refusal.Message, refusal.Detail)).WithHint(refusal.Hint)
}

package mcp

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	// maxQuestions stays below the 10 rounds after which clients give up on a call.
	maxQuestions = 8
	// answerTime is how long a call of an older revision is held open for its user.
	answerTime = 10 * time.Minute

	formRequest = "form"
)

// A question is a form that was put to the client's user. A client of the
// stateless revision repeats its call with the answer, and carries this along.
type question struct {
	RunID string `json:"run"`
	Link  string `json:"link"`
	// SubmissionID makes a repeated answer count once.
	SubmissionID string `json:"id"`
	Number       int    `json:"n"`
}

// A askingState is where a call's run stands between questions.
type askingState struct {
	result runs.Result
	asked  int
	// note says what became of the last question.
	note string
	// settled is a link that is not to be asked again.
	settled string
}

// elicit puts each pause to the client's user while it can, then answers the call.
// Whatever goes wrong with a question, the caller still learns of its run and the link.
func (c *call) elicit(ctx context.Context, at askingState) (*sdk.CallToolResult, error) {
	stateless := c.request.ProtocolVersion() >= wire.FirstStatelessRevision
	for c.mayAsk(at, stateless) {
		form, err := c.engine.Runs.Form(ctx, c.p, at.result.Form.URL)
		if err != nil {
			break
		}
		params := elicitation(form, at.note)
		if params == nil {
			break
		}
		q := question{RunID: at.result.RunID, Link: at.result.Form.URL, SubmissionID: rand.Text(), Number: at.asked + 1}
		if stateless {
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{formRequest: params}, RequestState: c.seal(q)}, nil
		}
		waiting, cancel := context.WithTimeout(ctx, answerTime)
		reply, _ := c.request.Session.Elicit(waiting, params) // a failure counts as no answer
		cancel()
		if at, err = c.settle(ctx, q, reply); err != nil {
			return nil, err
		}
	}
	if at.note == "" {
		return c.answerOutcome(at.result), nil
	}
	return c.answerOutcome(at.result, at.note), nil
}

func (c *call) mayAsk(at askingState, stateless bool) bool {
	form := at.result.Form
	if c.stateKey == nil || form == nil || !form.CanSubmit || form.URL == at.settled || at.asked >= maxQuestions {
		return false
	}
	client := c.request.ClientCapabilities()
	if client == nil || client.Elicitation == nil || client.Elicitation.Form == nil && client.Elicitation.URL != nil {
		return false
	}
	return c.p.CanUse("submit_form") && (stateless || c.request.Session.ID() != "")
}

// resume serves the repeat of a call that brings an answer. It never starts a run.
func (c *call) resume(ctx context.Context) (*sdk.CallToolResult, error) {
	q, err := c.unseal(c.request.Params.RequestState)
	if err != nil {
		return nil, err
	}
	reply, _ := c.request.Params.InputResponses[formRequest].(*sdk.ElicitResult)
	at, err := c.settle(ctx, q, reply)
	if err != nil {
		return nil, err
	}
	return c.elicit(ctx, at)
}

// settle submits the reply to a question, unless it is nil or declines.
func (c *call) settle(ctx context.Context, q question, reply *sdk.ElicitResult) (at askingState, err error) {
	at = askingState{
		asked: q.Number, settled: q.Link, note: "Your user did not answer the form. Do not answer it for them unless they ask.",
	}
	if reply != nil && reply.Action == "accept" {
		if at.result, err = c.submitReply(ctx, q, reply.Content); err == nil {
			at.note = "The last answer was accepted."
			return at, nil
		}
		refusal := report(c.logger, err)
		at.note = "The last answer was refused: " + refusal.Message + "."
		if refusal.Code == fault.InvalidValues {
			at.settled = ""
		}
	}
	at.result, err = c.engine.Runs.Run(ctx, c.p, q.RunID, 0)
	return at, err
}

func (c *call) submitReply(ctx context.Context, q question, content map[string]any) (runs.Result, error) {
	// A form that has closed is for Submit to judge, which knows a repeated answer.
	if form, err := c.engine.Runs.Form(ctx, c.p, q.Link); err == nil {
		if err := keepNumbersExact(form.Fields, content); err != nil {
			return runs.Result{}, err
		}
	}
	return c.engine.Runs.Submit(ctx, c.p, q.Link, runs.Submission{Values: content, ID: q.SubmissionID})
}

// seal binds a question to this token and tool.
func (c *call) seal(q question) string {
	payload := base64.RawURLEncoding.EncodeToString(wire.Encode(q))
	return payload + "." + c.sign(payload)
}

func (c *call) sign(payload string) string {
	mac := hmac.New(sha256.New, c.stateKey)
	mac.Write(wire.Encode([]string{c.p.ID, c.request.Params.Name, payload}))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (c *call) unseal(state string) (q question, err error) {
	payload, signature, _ := strings.Cut(state, ".")
	data, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil || c.stateKey == nil || !hmac.Equal([]byte(signature), []byte(c.sign(payload))) {
		return q, fault.New(fault.Malformed, "the request state was not issued for this call, or the server has restarted since").
			WithHint("Nothing was started or answered. Find the open form with list_forms, and answer it with submit_form.")
	}
	return q, json.Unmarshal(data, &q)
}

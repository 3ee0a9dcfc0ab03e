package mcp

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/fault"
)

// report returns what is safe to show of err, and logs the cause of a failure.
func report(logger *slog.Logger, err error) *fault.Error {
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Unavailable, "the call was interrupted").WithHint(wire.InterruptedHint)
	}
	refusal := fault.From(err)
	if refusal.Status() >= http.StatusInternalServerError && refusal.Unwrap() != nil {
		logger.Error("MCP call failed", "error", refusal.Unwrap())
	}
	return refusal
}

// refusalResult is a tool's refusal. As a result it reaches the model, which can act on it.
func refusalResult(refusal *fault.Error) *sdk.CallToolResult {
	result := answer(map[string]any{"error": refusal}, "%s", wire.Explain(refusal))
	result.IsError = true
	return result
}

// protocolError is the refusal of anything but a tool.
func (s *server) protocolError(err error) error {
	return wire.RPCError(jsonrpc.CodeInvalidParams, report(s.logger, err))
}

// Package mcp serves an engine to AI agents over the Model Context Protocol.
//
// A [Handler] keeps one server for each token and group in use. A server holds
// only what its principal may use, so listing and calling cannot disagree, and
// it follows the engine's catalog as rule sets come and go. The engine checks
// the grant again on every call.
//
// A built-in tool is one call of register, in any file named tools_*.go. Its parameters are
// [forms.Fields], which give both its schema and its validation. Its category and the grant that
// it needs are one row in workflow/access/tools.go, since the engine checks them on every surface.
//
// [ServeFolder] serves the authoring tools without an engine, over standard input and output.
package mcp

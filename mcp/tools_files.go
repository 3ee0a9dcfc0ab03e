package mcp

import (
	"context"
	"fmt"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/files"
)

// maxPartBytes bounds one read_file.
const maxPartBytes = 1 << 20

var (
	kindParam = &forms.Field{
		Name: "kind", Type: forms.String, Options: []any{string(files.Storage), string(files.Context)}, Default: string(files.Storage),
		Description: "storage is data that rule sets share; context is one rule set's reference data, with paths RULESET/PATH.",
	}
	pathParam = &forms.Field{
		Name: "path", Type: forms.String, Required: true, Description: "The file's path, such as invoices/2026/a.csv.",
	}
	contentParam = &forms.Field{Name: "content", Type: forms.Text, Description: "The content, if it is text. Give this or content_base64."}
	base64Param  = &forms.Field{Name: "content_base64", Type: forms.Text, Description: "The content in base64."}
	typeParam    = &forms.Field{Name: "type", Type: forms.String, Description: "The media type, such as application/pdf."}
)

func (v values) kind() files.FileKind { return files.FileKind(v.text("kind")) }

var _ = register(&tool{
	name: "list_files", title: "List files", readOnly: true,
	description: "Lists the storage or context files that you may read, by path.",
	params: forms.Fields{
		kindParam,
		{Name: "prefix", Type: forms.String, Description: "Only paths that start with this."},
		cursorParam, limitParam,
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		page, err := c.engine.Files.List(ctx, c.p, c.args.kind(), c.args.text("prefix"), c.args.page())
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Files), "file", page.NextCursor), nil
	},
})

var _ = register(&tool{
	name: "read_file", title: "Read a file", readOnly: true,
	description: "Returns a storage or context file: text as content, anything else as content_base64. A file over 1 MiB comes in parts.",
	params: forms.Fields{
		kindParam, pathParam,
		{
			Name: "offset", Type: forms.Integer, Min: number(0), Max: number(host.MaxFileBytes),
			Description: "The next_offset of the previous part.",
		},
	},
	run: readFile,
})

var _ = register(&tool{
	name: "save_file", title: "Save a file", destructive: true, idempotent: true,
	description: "Writes a storage or context file, replacing any file at that path.",
	params:      forms.Fields{kindParam, pathParam, contentParam, base64Param, typeParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		content, err := c.content()
		if err != nil {
			return nil, err
		}
		info, err := c.engine.Files.SaveFile(ctx, c.p, c.args.kind(), c.args.text("path"), c.args.text("type"), content)
		if err != nil {
			return nil, err
		}
		return answer(info, "Saved %s, %s.", info.Path, count(int(info.Size), "byte")), nil
	},
})

var _ = register(&tool{
	name: "add_log_entry", title: "Add to a run's log",
	description: "Adds a message to a run's log, under your name.",
	params: forms.Fields{
		runParam,
		{Name: "message", Type: forms.Text, Required: true, Description: "What to record."},
		{Name: "level", Type: forms.String, Default: "info", Description: "debug, info, warn or error."},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		id := c.args.text("run_id")
		if err := c.engine.Runs.AddLogEntry(ctx, c.p, id, c.args.text("level"), c.args.text("message")); err != nil {
			return nil, err
		}
		return answerText(map[string]any{"run_id": id}, "Added to the log of run "+id+"."), nil
	},
})

var _ = register(&tool{
	name: "attach_log_file", title: "Attach a file to a run",
	description: "Attaches a file to a run's log. It can be read as the resource fermata://runs/RUN_ID/files/NAME.",
	params: forms.Fields{
		runParam,
		{Name: "name", Type: forms.String, Required: true, Description: "The file's name."},
		contentParam, base64Param, typeParam,
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		content, err := c.content()
		if err != nil {
			return nil, err
		}
		info, err := c.engine.Runs.AttachFile(ctx, c.p, c.args.text("run_id"), c.args.text("name"), c.args.text("type"), content)
		if err != nil {
			return nil, err
		}
		return answer(info, "Attached %s, %s.", info.Path, count(int(info.Size), "byte")), nil
	},
})

func readFile(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
	info, file, err := c.engine.Files.OpenFile(ctx, c.p, c.args.kind(), c.args.text("path"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	offset := int64(c.args.integer("offset"))
	if offset > info.Size {
		return nil, forms.Errors{"offset": fmt.Sprintf("is past the end of the file, which has %s", count(int(info.Size), "byte"))}
	}
	data := make([]byte, min(info.Size-offset, maxPartBytes))
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	part := newPart(info, offset, data)
	summary := fmt.Sprintf("%s (%s, %s).", info.Path, info.Type, count(int(info.Size), "byte"))
	if part.NextOffset > 0 {
		summary += fmt.Sprintf(" This is a part: call again with the offset %d.", part.NextOffset)
	}
	if part.Content == nil {
		return answerText(part, summary+" The content follows in base64.", part.Base64), nil
	}
	return answerText(part, summary, *part.Content), nil
}

package workflow

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// AddLogEntry writes to a run's log, under p's name. An empty level is info.
func (e *Engine) AddLogEntry(ctx context.Context, p access.Principal, runID, level, message string) error {
	if err := needTool(p, "add_log_entry"); err != nil {
		return err
	}
	r, err := e.holdRun(ctx, p, runID)
	if err != nil {
		return err
	}
	defer r.release()
	return r.do(ctx, &run.LogWritten{Level: cmp.Or(strings.ToLower(level), "info"), Message: r.redactor().text(message), By: p.Actor})
}

// AttachFile adds a file to a run's log. An attachment is never replaced.
func (e *Engine) AttachFile(ctx context.Context, p access.Principal, runID, name, mediaType string, content io.Reader) (FileInfo, error) {
	if err := needTool(p, "attach_log_file"); err != nil {
		return FileInfo{}, err
	}
	if access.CheckPath(name) != nil || strings.Contains(name, "/") {
		return FileInfo{}, fault.New(fault.InvalidValues, "an attachment's name reads like report.pdf, with no folder")
	}
	r, err := e.holdRun(ctx, p, runID)
	if err != nil {
		return FileInfo{}, err
	}
	defer r.release()
	var file run.File
	r.unlocked(func() { file, err = e.storeFile(ctx, name, mediaType, content) })
	if err == nil {
		err = r.catchUp(ctx)
	}
	if err == nil {
		err = r.do(ctx, &run.FileAttached{File: file, By: p.Actor})
	}
	return infoOf(file), err
}

// OpenRunFile opens a file that is attached to a run. The caller closes it.
func (e *Engine) OpenRunFile(ctx context.Context, p access.Principal, runID, name string) (FileInfo, io.ReadSeekCloser, error) {
	if !p.Has(p.Grant.LogFiles, access.Read) {
		return FileInfo{}, nil, errNoSuchFile()
	}
	r, err := e.holdRun(ctx, p, runID)
	if err != nil {
		return FileInfo{}, nil, err
	}
	file, found := r.state.Attachment(name)
	r.release()
	if !found {
		return FileInfo{}, nil, errNoSuchFile()
	}
	content, err := e.openValue(ctx, r.id, valueOf(file))
	if errors.Is(err, errNotAFile) {
		err = fault.New(fault.NotFound, "this attachment has no content: it came from no file field, load or save")
	}
	return infoOf(file), content, err
}

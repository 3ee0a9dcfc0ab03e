package runs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// AddLogEntry writes to a run's log, under p's name. An empty level is info.
func (svc *Service) AddLogEntry(ctx context.Context, p access.Principal, runID, level, message string) error {
	if err := permit.Tool(p, "add_log_entry"); err != nil {
		return err
	}
	r, err := svc.holdRun(ctx, p, runID)
	if err != nil {
		return err
	}
	defer r.release()
	return r.do(ctx, &run.LogWritten{Level: cmp.Or(strings.ToLower(level), "info"), Message: r.redactor().text(message), By: p.Actor})
}

// AttachFile adds a file to a run's log. An attachment is never replaced.
func (svc *Service) AttachFile(
	ctx context.Context,
	p access.Principal,
	runID, name, mediaType string,
	content io.Reader,
) (files.FileInfo, error) {
	if err := permit.Tool(p, "attach_log_file"); err != nil {
		return files.FileInfo{}, err
	}
	if access.CheckPath(name) != nil || strings.Contains(name, "/") {
		return files.FileInfo{}, fault.New(fault.InvalidValues, "an attachment's name reads like report.pdf, with no folder")
	}
	r, err := svc.holdRun(ctx, p, runID)
	if err != nil {
		return files.FileInfo{}, err
	}
	defer r.release()
	var file run.File
	r.unlocked(func() { file, err = svc.files.StoreFile(ctx, name, mediaType, content) })
	if err == nil {
		err = r.catchUp(ctx)
	}
	if err == nil {
		err = r.do(ctx, &run.FileAttached{File: file, By: p.Actor})
	}
	return files.InfoOf(file), err
}

// OpenRunFile opens a file that is attached to a run. The caller closes it.
func (svc *Service) OpenRunFile(ctx context.Context, p access.Principal, runID, name string) (files.FileInfo, io.ReadSeekCloser, error) {
	if !p.Has(p.Grant.LogFiles, access.Read) {
		return files.FileInfo{}, nil, files.NoSuchFile()
	}
	r, err := svc.holdRun(ctx, p, runID)
	if err != nil {
		return files.FileInfo{}, nil, err
	}
	file, found := r.state.Attachment(name)
	r.release()
	if !found {
		return files.FileInfo{}, nil, files.NoSuchFile()
	}
	content, err := svc.openValue(ctx, r.id, files.ValueOf(file))
	if errors.Is(err, files.ErrNotAFile) {
		err = fault.New(fault.NotFound, "this attachment has no content: it came from no file field, load or save")
	}
	return files.InfoOf(file), content, err
}

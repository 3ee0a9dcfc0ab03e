package files

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A FileKind is one of the two trees of files.
type FileKind string

// The kinds of file.
const (
	// Storage files are shared by all rule sets.
	Storage FileKind = "storage"
	// Context files are the reference data of one rule set, at RULESET/PATH.
	Context FileKind = "context"
)

// FileInfo describes a file.
type FileInfo struct {
	Path       string    `json:"path"`
	Type       string    `json:"type"`
	Size       int64     `json:"size"`
	Digest     string    `json:"digest"`
	ModifiedAt time.Time `json:"modified_at,omitzero"`
}

// A FilePage is part of a list of files. The last has no NextCursor.
type FilePage struct {
	Files      []FileInfo `json:"files"`
	NextCursor string     `json:"next_cursor,omitempty"`
}

// InfoOf describes a run's file.
func InfoOf(f run.File) FileInfo {
	return FileInfo{Path: f.Name, Type: f.Type, Size: f.Size, Digest: f.Digest}
}

// NoSuchFile says the same of a missing file as of one outside the grant.
func NoSuchFile() error { return fault.New(fault.NotFound, "there is no such file") }

func (svc *Service) files(kind FileKind) journal.Records[FileInfo] {
	return journal.Records[FileInfo]{Journal: svc.Journal, Kind: string(kind)}
}

// Check refuses an unknown kind.
func (k FileKind) Check() error {
	if k != Storage && k != Context {
		return fault.From(forms.Errors{"kind": "must be storage or context"})
	}
	return nil
}

func (k FileKind) admits(p access.Principal, path string, needed access.Level) bool {
	if k == Storage {
		return p.Has(p.Grant.Storage, needed) && p.Grant.CoversStorage(path)
	}
	ruleset, _, _ := strings.Cut(path, "/")
	return p.Has(p.Grant.ContextFiles, needed) && p.Reaches(ruleset)
}

func (k FileKind) permit(p access.Principal, path string, needed access.Level) error {
	if err := k.Check(); err != nil {
		return err
	}
	if err := access.CheckPath(path); err != nil {
		return fault.New(fault.InvalidValues, "%v", err)
	}
	switch admitted := k.admits(p, path, needed); {
	case needed == access.Read && !admitted:
		return NoSuchFile()
	case !admitted:
		return fault.New(fault.Forbidden, "this token may not write the %s file %q", k, path)
	case needed == access.Write:
		return permit.Tool(p, "save_file")
	}
	return nil
}

// List lists, by path, the files that p may read and whose paths start with prefix.
func (svc *Service) List(
	ctx context.Context,
	p access.Principal,
	kind FileKind,
	prefix string,
	page journal.Page,
) (result FilePage, err error) {
	if err := kind.Check(); err != nil {
		return result, err
	}
	if kind == Storage && strings.HasPrefix(p.Grant.StoragePrefix, prefix) {
		prefix = p.Grant.StoragePrefix // spares a walk over all the rest
	}
	result.Files, result.NextCursor, err = journal.PageOf(ctx, svc.files(kind), prefix, page, func(f *FileInfo) (FileInfo, bool) {
		return *f, kind.admits(p, f.Path, access.Read)
	})
	return result, err
}

// OpenFile opens a file. The caller closes it.
func (svc *Service) OpenFile(ctx context.Context, p access.Principal, kind FileKind, path string) (FileInfo, io.ReadSeekCloser, error) {
	if err := kind.permit(p, path, access.Read); err != nil {
		return FileInfo{}, nil, err
	}
	info, err := svc.files(kind).Get(ctx, path)
	switch {
	case err != nil:
		return FileInfo{}, nil, err
	case info == nil:
		return FileInfo{}, nil, NoSuchFile()
	}
	content, err := svc.OpenContent(ctx, info.Digest)
	return *info, content, err
}

// SaveFile creates or replaces a file. Without a media type, the path's extension gives one.
func (svc *Service) SaveFile(
	ctx context.Context,
	p access.Principal,
	kind FileKind,
	path, mediaType string,
	content io.Reader,
) (FileInfo, error) {
	if err := kind.permit(p, path, access.Write); err != nil {
		return FileInfo{}, err
	}
	if kind == Context {
		ruleset, _, inFolder := strings.Cut(path, "/")
		if !inFolder {
			return FileInfo{}, fault.New(fault.InvalidValues, "a context file's path reads RULESET/PATH")
		}
		if err := svc.catalog.NeedPublished(ctx, p, ruleset); err != nil {
			return FileInfo{}, err
		}
	}
	file, err := svc.StoreFile(ctx, path, mediaType, content)
	if err != nil {
		return FileInfo{}, err
	}
	info := InfoOf(file)
	info.ModifiedAt = journal.Now()
	defer svc.filesChanged.Fire()
	return info, svc.files(kind).Put(ctx, path, journal.Change{Type: "file.saved", By: p.Actor}, info)
}

// DeleteFile removes a file.
func (svc *Service) DeleteFile(ctx context.Context, p access.Principal, kind FileKind, path string) error {
	if err := kind.permit(p, path, access.Write); err != nil {
		return err
	}
	defer svc.filesChanged.Fire()
	existed, err := svc.files(kind).Delete(ctx, path, journal.Change{Type: "file.deleted", By: p.Actor})
	if err == nil && !existed {
		return NoSuchFile()
	}
	return err
}

// Changed returns a channel that is closed when a storage or context file is next saved or deleted.
func (svc *Service) Changed() <-chan struct{} { return svc.filesChanged.Next() }

// Hear is told that another node has changed a file.
func (svc *Service) Hear() { svc.filesChanged.Fire() }

package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// StoreFile streams a content into the file store.
func (e *Service) StoreFile(ctx context.Context, name, mediaType string, content io.Reader) (run.File, error) {
	digest, size, err := e.blobs.Put(ctx, sent{http.MaxBytesReader(nil, io.NopCloser(content), host.MaxFileBytes)})
	return run.File{Name: name, Type: mediaTypeOf(name, mediaType), Size: size, Digest: digest}, journal.Refusal(err)
}

// sent tells a caller's failures from the disk's.
type sent struct{ io.Reader }

func (s sent) Read(b []byte) (int, error) {
	n, err := s.Reader.Read(b)
	if _, worded := errors.AsType[*fault.Error](err); worded || err == nil || err == io.EOF { // a wrapped EOF is a body that broke off
		return n, err
	}
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		return n, fault.New(fault.TooLarge, "a file has at most %d MiB", host.MaxFileBytes>>20)
	}
	return n, fault.New(fault.Malformed, "the file broke off before its end").WithCause(err)
}

func (e *Service) StoreContents(ctx context.Context, contents [][]byte) error {
	for _, content := range contents {
		if _, _, err := e.blobs.Put(ctx, bytes.NewReader(content)); err != nil {
			return journal.Refusal(err)
		}
	}
	return nil
}

// claimUpload keeps an earlier upload's content for the commit that is about to use it.
func (e *Service) claimUpload(ctx context.Context, path string, file map[string]any) error {
	digest, _ := file["digest"].(string)
	err := e.blobs.Claim(ctx, digest)
	if errors.Is(err, fs.ErrNotExist) {
		return forms.Errors{path: "is an upload that is no longer stored; upload it again"}
	}
	return journal.Refusal(err)
}

// mediaTypeOf takes the sender's word if that is a media type, and else goes by the name.
func mediaTypeOf(name, claimed string) string {
	const unknown, maxBytes = "application/octet-stream", 128
	if parsed, _, err := mime.ParseMediaType(claimed); err == nil && parsed != unknown && len(parsed) <= maxBytes && path.Dir(parsed) != "." {
		return parsed
	}
	byName, _, _ := mime.ParseMediaType(mime.TypeByExtension(path.Ext(name)))
	return cmp.Or(byName, unknown)
}

func (e *Service) OpenContent(ctx context.Context, digest string) (io.ReadSeekCloser, error) {
	content, err := e.blobs.Get(ctx, digest)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, blob.ErrDamaged) {
		return nil, fault.New(fault.Internal, "the file's content is missing or damaged").WithCause(err)
	}
	return content, journal.Refusal(err)
}

// Any JSON can be shaped like a file, so a digest proves nothing. A run opens only the
// contents that it was given: in a file field, by load or save, or as an attachment.

var ErrNotAFile = &effect.Error{Code: "invalid_parameters", Message: "the value is not a file from a file field, load or save", Permanent: true}

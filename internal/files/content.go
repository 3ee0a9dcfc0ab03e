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
func (svc *Service) StoreFile(ctx context.Context, name, mediaType string, content io.Reader) (run.File, error) {
	digest, size, err := svc.blobs.Put(ctx, sent{http.MaxBytesReader(nil, io.NopCloser(content), host.MaxFileBytes)})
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

// StoreContents keeps contents that came inline, for the commit that is about to use them.
func (svc *Service) StoreContents(ctx context.Context, contents [][]byte) error {
	for _, content := range contents {
		if _, _, err := svc.blobs.Put(ctx, bytes.NewReader(content)); err != nil {
			return journal.Refusal(err)
		}
	}
	return nil
}

// claimUpload keeps an earlier upload's content for the commit that is about to use it.
func (svc *Service) claimUpload(ctx context.Context, path string, file map[string]any) error {
	digest, _ := file["digest"].(string)
	err := svc.blobs.Claim(ctx, digest)
	if errors.Is(err, fs.ErrNotExist) {
		return forms.Errors{path: "is an upload that is no longer stored; upload it again"}
	}
	return journal.Refusal(err)
}

// mediaTypeOf takes the sender's word if that is a media type, and else goes by the name.
func mediaTypeOf(name, claimed string) string {
	const unknown, maxBytes = "application/octet-stream", 128
	if parsed, _, err := mime.ParseMediaType(claimed); err == nil && parsed != unknown && len(parsed) <= maxBytes &&
		path.Dir(parsed) != "." {
		return parsed
	}
	byName, _, _ := mime.ParseMediaType(mime.TypeByExtension(path.Ext(name)))
	return cmp.Or(byName, unknown)
}

// OpenContent checks no grant: the caller must know that the digest is the reader's to open.
func (svc *Service) OpenContent(ctx context.Context, digest string) (io.ReadSeekCloser, error) {
	content, err := svc.blobs.Get(ctx, digest)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, blob.ErrDamaged) {
		return nil, fault.New(fault.Internal, "the file's content is missing or damaged").WithCause(err)
	}
	return content, journal.Refusal(err)
}

// Any JSON can be shaped like a file, so a digest proves nothing. A run opens only the
// contents that it was given: in a file field, by load or save, or as an attachment.

// ErrNotAFile refuses plain data that only looks like a file.
var ErrNotAFile = &effect.Error{
	Code:      "invalid_parameters",
	Message:   "the value is not a file from a file field, load or save",
	Permanent: true,
}

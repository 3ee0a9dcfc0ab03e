package settings

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A filePlace is a file, or the start of some paths, in one of the two trees.
type filePlace struct {
	kind files.FileKind
	path string
}

func filePlaceOf(r *http.Request) filePlace {
	query := r.URL.Query()
	return filePlace{cmp.Or(files.FileKind(query.Get("kind")), files.Storage), query.Get("path")}
}

func (p filePlace) address(action string) string {
	return "/settings/files" + action + "?" + url.Values{"kind": {string(p.kind)}, "path": {p.path}}.Encode()
}

// folder ends in a slash, unless it is the root.
func (p filePlace) folder() filePlace {
	p.path, _ = path.Split(p.path)
	return p
}

func (s *Pages) listFiles(w http.ResponseWriter, r *http.Request, who access.Principal) {
	at := filePlaceOf(r)
	page, err := s.Files.List(r.Context(), who, at.kind, at.path, console.CursorPage(r))
	s.Present(w, r, err, filesPage(at, page))
}

func (s *Pages) uploadFiles(w http.ResponseWriter, r *http.Request, who access.Principal) {
	r.Body = http.MaxBytesReader(w, r.Body, web.MaxUploadPost)
	saved, err := s.saveUpload(r, who)
	s.Conclude(w, r, err, saved.folder().address(""), "Uploaded "+path.Base(saved.path)+".")
}

// saveUpload streams the post's file into the folder that the part before it names.
func (s *Pages) saveUpload(r *http.Request, who access.Principal) (filePlace, error) {
	const maxFolderBytes = 4096
	at, noFile := filePlaceOf(r), fault.New(fault.Malformed, "choose a file to upload")
	parts, err := r.MultipartReader()
	if err != nil {
		return at, noFile
	}
	for {
		part, err := parts.NextPart()
		switch {
		case err != nil:
			return at, noFile
		case part.FileName() != "":
			at.path = strings.TrimPrefix(at.path+"/"+part.FileName(), "/")
			_, err = s.Files.SaveFile(r.Context(), who, at.kind, at.path, "", part)
			return at, err
		case part.FormName() == "folder":
			folder, _ := io.ReadAll(io.LimitReader(part, maxFolderBytes)) // a broken body fails at the next part
			at.path = strings.Trim(strings.TrimSpace(string(folder)), "/")
		}
	}
}

func (s *Pages) deleteFile(w http.ResponseWriter, r *http.Request, who access.Principal) {
	at := filePlaceOf(r)
	s.Conclude(w, r, s.Files.DeleteFile(r.Context(), who, at.kind, at.path), at.folder().address(""), "Deleted "+path.Base(at.path)+".")
}

func (s *Pages) downloadStoredFile(w http.ResponseWriter, r *http.Request, who access.Principal) {
	at := filePlaceOf(r)
	file, content, err := s.Files.OpenFile(r.Context(), who, at.kind, at.path)
	s.SendFile(w, r, err, file, content)
}

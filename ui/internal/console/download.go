package console

import (
	"io"
	"mime"
	"net/http"
	"path"

	"github.com/fermata/fermata/internal/files"
)

// SendFile answers with an error, if there is one, or else with the content, which it closes.
func (s *Site) SendFile(w http.ResponseWriter, r *http.Request, err error, file files.FileInfo, content io.ReadSeekCloser) {
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	defer content.Close()
	offerDownload(w, path.Base(file.Path), "application/octet-stream")
	http.ServeContent(w, r, "", file.ModifiedAt, content)
}

// offerDownload keeps a browser from running the content as one of the site's own pages or scripts.
func offerDownload(w http.ResponseWriter, name, mediaType string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
}

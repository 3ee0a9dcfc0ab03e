package api

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"path"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/services"
)

func fileRoutes(e *services.All) resource {
	const stored, attached = v1 + "/files/{kind}/{path...}", v1 + "/runs/{id}/files/{name}"
	kind := func(c *call) files.FileKind { return files.FileKind(c.PathValue("kind")) }
	return resource{"files", []route{{
		method: "GET", path: v1 + "/files/{kind}", id: "listFiles", summary: "List storage or context files",
		parameters: paging(query("prefix", "string", "Only paths that start with this.")),
		endpoint: paged(func(c *call, page journal.Page) (files.FilePage, error) {
			return e.Files.List(c.ctx, c.by, kind(c), c.query("prefix"), page)
		}),
	}, {
		method: "GET", path: stored, id: "readFile", summary: "Download a file",
		endpoint: downloads(func(c *call) (files.FileInfo, io.ReadSeekCloser, error) {
			return e.Files.OpenFile(c.ctx, c.by, kind(c), c.PathValue("path"))
		}),
	}, {
		method: "PUT", path: stored, id: "saveFile", summary: "Create or replace a file",
		endpoint: uploads(func(c *call, mediaType string, r io.Reader) (files.FileInfo, error) {
			return e.Files.SaveFile(c.ctx, c.by, kind(c), c.PathValue("path"), mediaType, r)
		}),
	}, {
		method: "DELETE", path: stored, id: "deleteFile", summary: "Delete a file",
		endpoint: does(func(c *call) error { return e.Files.DeleteFile(c.ctx, c.by, kind(c), c.PathValue("path")) }),
	}, {
		method: "GET", path: attached, id: "readRunFile", summary: "Download a file of a run",
		endpoint: downloads(func(c *call) (files.FileInfo, io.ReadSeekCloser, error) {
			return e.Runs.OpenRunFile(c.ctx, c.by, c.PathValue("id"), c.PathValue("name"))
		}),
	}, {
		method: "PUT", path: attached, id: "attachRunFile", summary: "Attach a file to a run's log",
		endpoint: uploads(func(c *call, mediaType string, r io.Reader) (files.FileInfo, error) {
			return e.Runs.AttachFile(c.ctx, c.by, c.PathValue("id"), c.PathValue("name"), mediaType, r)
		}),
	}, {
		method: "POST", path: v1 + "/uploads", id: "upload", summary: "Upload a file; send the reply as the value of a file field",
		parameters: []parameter{
			query("name", "string", "The file's name."),
			query("link", "string", "The token of the form that the file answers; leave it out for a run's inputs."),
		},
		endpoint: uploads(func(c *call, mediaType string, r io.Reader) (map[string]any, error) {
			return e.Runs.Upload(c.ctx, c.by, c.query("link"), c.query("name"), mediaType, r)
		}),
	}}}
}

// uploads is the endpoint that streams the body to f.
func uploads[Reply any](f func(c *call, mediaType string, r io.Reader) (Reply, error)) endpoint {
	return gives(func(c *call) (Reply, error) {
		mediaType := c.Header.Get("Content-Type")
		if c.mediaType() == "application/x-www-form-urlencoded" {
			mediaType = "" // what curl says of any body
		}
		return f(c, mediaType, c.body(host.MaxFileBytes))
	}).taking(anyBytes)
}

// downloads is the endpoint that streams a file, in a way that no browser shows as a page.
func downloads(open func(*call) (files.FileInfo, io.ReadSeekCloser, error)) endpoint {
	return endpoint{status: http.StatusOK, otherStatus: http.StatusPartialContent, reply: anyBytes, serve: func(c *call) error {
		info, file, err := open(c)
		if err != nil {
			return err
		}
		defer file.Close()
		header := c.w.Header()
		header.Set("Content-Type", cmp.Or(info.Type, "application/octet-stream"))
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(info.Path)}))
		header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
		header.Set("ETag", `"`+info.Digest+`"`)
		http.ServeContent(c.w, c.Request, "", info.ModifiedAt, file)
		return nil
	}}
}

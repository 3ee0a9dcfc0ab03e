package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"
)

//go:embed assets
var assetFiles embed.FS

// An asset's path holds a hash of its content, so browsers may keep it for ever.
type asset struct {
	path, mediaType string
	content         []byte
}

// bundles holds every asset that bundle has made, to be served.
var bundles []asset

var (
	stylesheet    = bundle("*.css", "fermata-%x.css", "text/css; charset=utf-8")
	favicon       = bundle("icon.svg", "icon-%x.svg", "image/svg+xml")
	pressScript   = script("press")
	formScript    = script("form")
	timeScript    = script("time")
	consoleScript = script("console")
)

// script serves assets/NAME.js. Call it only to initialize a package variable.
func script(name string) asset {
	return bundle(name+".js", name+"-%x.js", "text/javascript; charset=utf-8")
}

// bundle joins the files that match, in order of name.
func bundle(pattern, nameFormat, mediaType string) asset {
	names, _ := fs.Glob(assetFiles, "assets/"+pattern)
	var content []byte
	for _, name := range names {
		file, _ := assetFiles.ReadFile(name) // embedded, and just listed
		content = append(content, file...)
	}
	sum := sha256.Sum256(content)
	a := asset{"/assets/" + fmt.Sprintf(nameFormat, sum[:6]), mediaType, content}
	bundles = append(bundles, a)
	return a
}

func (*site) assetRoutes(mux *http.ServeMux) {
	for _, a := range bundles {
		mux.Handle("GET "+a.path, a)
	}
}

func (a asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", a.mediaType)
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.content))
}

package web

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

// An Asset is a stylesheet or script. Its path holds a hash of its content, so browsers may keep it for ever.
type Asset struct {
	path, mediaType string
	content         []byte
}

// bundles holds every asset that bundle has made, to be served.
var bundles []Asset

// The stylesheet, the icon, and the scripts that a page may ask for.
var (
	stylesheet    = bundle("*.css", "fermata-%x.css", "text/css; charset=utf-8")
	favicon       = bundle("icon.svg", "icon-%x.svg", "image/svg+xml")
	pressScript   = script("press")
	FormScript    = script("form")
	PreviewScript = script("settings")
	EditorScript  = script("rulesets")
	LiveScript    = script("live")
	TimeScript    = script("time")
	ConsoleScript = script("console")
)

// script serves assets/NAME.js. Call it only to initialize a package variable.
func script(name string) Asset {
	return bundle(name+".js", name+"-%x.js", "text/javascript; charset=utf-8")
}

// bundle joins the files that match, in order of name.
func bundle(pattern, nameFormat, mediaType string) Asset {
	names, _ := fs.Glob(assetFiles, "assets/"+pattern)
	var content []byte
	for _, name := range names {
		file, _ := assetFiles.ReadFile(name) // embedded, and just listed
		content = append(content, file...)
	}
	sum := sha256.Sum256(content)
	a := Asset{"/assets/" + fmt.Sprintf(nameFormat, sum[:6]), mediaType, content}
	bundles = append(bundles, a)
	return a
}

// AssetRoutes serves the stylesheets and scripts.
func (*Site) AssetRoutes(mux *http.ServeMux) {
	for _, a := range bundles {
		mux.Handle("GET "+a.path, a)
	}
}

func (a Asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", a.mediaType)
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.content))
}

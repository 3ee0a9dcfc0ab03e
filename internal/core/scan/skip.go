package scan

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the size in bytes above which a file is skipped.
const MaxFileSize = 512 << 10

const (
	maxPathLength = 1024
	// A script is minified if most of it stands in lines longer than this.
	minifiedLine = 1000
	// A generator says so within this many bytes.
	headerSize = 1024
)

var (
	vendorFolders = []string{"vendor", "node_modules", "bower_components", "third_party", "site-packages", ".venv", "venv"}
	generatedName = regexp.MustCompile(
		`(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$|\.(lock|pb\.go|[cm]?js\.map|css\.map|ts\.map)$|_pb2\.py$`,
	)
	generatedMark = regexp.MustCompile(`(?im)^\s*(//|#|/?\*+|<!--).*(generated.*do not (edit|modify)|@generated\b)`)
	minifiedName  = regexp.MustCompile(`[.-]min\.([cm]?js|css)$`)
	drive         = regexp.MustCompile(`^[A-Za-z]:/`)
)

// CleanPath spells a path as findings do: with forward slashes, and no needless part.
func CleanPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// SkipsPath gives the reason why a file is skipped whatever it holds, or "". A folder's path ends in a slash.
func SkipsPath(name string) string {
	clean := CleanPath(name)
	folders := strings.Split(clean, "/")
	if !strings.HasSuffix(name, "/") {
		folders = folders[:len(folders)-1]
	}
	switch {
	case clean == ".", len(name) > maxPathLength, !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl):
		return "badly named: a path is 1 to 1024 bytes of UTF-8 without control characters"
	case path.IsAbs(clean), drive.MatchString(clean), strings.HasPrefix(clean+"/", "../"):
		return "badly named: give the path from the repository's root"
	case slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(vendorFolders, folder) }):
		return "vendored"
	case generatedName.MatchString(clean):
		return "generated"
	case minifiedName.MatchString(clean):
		return "minified"
	}
	return ""
}

// Text gives a file's content as a scan reads it: decoded by its byte order mark, with a lone CR as a line feed.
func Text(content []byte) []byte {
	text, _, _ := transform.Bytes(xunicode.BOMOverride(transform.Nop), content) // it copies, and replaces what does not decode
	for i := find(text, 0, "\r"); i < len(text); i = find(text, i+1, "\r") {
		if !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			text[i] = '\n'
		}
	}
	return text
}

// open gives a file ready to be scanned, or the reason to skip it.
func open(f File) (_ *source, skipped string) {
	if reason := SkipsPath(f.Path); reason != "" {
		return nil, reason
	}
	if len(f.Content) > MaxFileSize {
		return nil, "oversized: the limit is 512 KiB"
	}
	text := Text(f.Content)
	s := &source{path: CleanPath(f.Path), text: text}
	s.syntax = syntaxOf(s.path)
	switch header := text[:min(len(text), headerSize)]; {
	case bytes.IndexByte(text, 0) >= 0:
		return nil, "binary"
	case bytes.Contains(bytes.ToLower(header), []byte("generated")) && generatedMark.Match(header):
		return nil, "generated"
	case s.isScript() && isMinified(text):
		return nil, "minified"
	}
	return s, ""
}

func isMinified(text []byte) bool {
	long := 0
	for line := range bytes.Lines(text) {
		// One long string, such as an inline image or source map, does not make the code around it minified.
		if len(line) > minifiedLine && bytes.Count(line, []byte(";"))+bytes.Count(line, []byte(",")) > len(line)/100 {
			long += len(line)
		}
	}
	return long > len(text)/2
}

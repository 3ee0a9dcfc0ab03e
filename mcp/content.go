package mcp

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/files"
)

// content is the file that a call sends. Text comes from the arguments as they
// were given, since the validator would change its line ends.
func (c *call) content() (io.Reader, error) {
	text, isText := c.given["content"].(string)
	encoded := c.args.text("content_base64")
	switch {
	case text != "" && encoded != "":
		return nil, forms.Errors{"content": "give this or content_base64, not both"}
	case !isText && c.given["content_base64"] == nil:
		return nil, forms.Errors{"content": "is required, unless content_base64 is given"}
	case encoded == "":
		return strings.NewReader(text), nil
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(base64Spellings.Replace(encoded), "="))
	if err != nil {
		return nil, forms.Errors{"content_base64": "is not base64: " + err.Error()}
	}
	return bytes.NewReader(data), nil
}

// base64Spellings accepts wrapped lines and the URL alphabet.
var base64Spellings = strings.NewReplacer(" ", "", "\t", "", "\n", "", "-", "+", "_", "/")

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// A part is a stretch of a file.
type part struct {
	files.FileInfo
	Content    *string `json:"content,omitempty"`
	Base64     string  `json:"content_base64,omitempty"`
	NextOffset int64   `json:"next_offset,omitempty"`
}

func newPart(info files.FileInfo, offset int64, data []byte) part {
	p := part{FileInfo: info}
	if offset+int64(len(data)) < info.Size {
		// The last character may be cut, so it goes in the next part.
		end := len(data) - 1
		for end > len(data)-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
		data = data[:end]
		p.NextOffset = offset + int64(end)
	}
	if isText(data) {
		p.Content = new(string(data))
	} else {
		p.Base64 = base64.StdEncoding.EncodeToString(data)
	}
	return p
}

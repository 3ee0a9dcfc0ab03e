package command

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/ruleset"
)

const valuesHelp = `Each key=value is read as its field's type. A key may be a path, such as items.0.qty;
a whole list or object is JSON; key=@FILE fills a file field. They override --input.`

func addInputFlag(cmd *cobra.Command) {
	cmd.Flags().String("input", "", "read values from this JSON or YAML `file`, or from standard input for -")
}

// A valueSource is what turns a command line into the values of some fields.
type valueSource struct {
	// fields is asked only if there are pairs to type.
	fields func() (forms.Fields, error)
	// store turns a local file into a file field's value.
	store func(name, mediaType string, content io.Reader) (any, error)
}

// read returns the values of --input, overridden by the key=value pairs.
func (s valueSource) read(cmd *cobra.Command, args []string) (map[string]any, error) {
	pairs, err := splitPairs(args)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	if path := flagText(cmd, "input"); path != "" {
		if values, err = readValuesFile(path, cmd.InOrStdin()); err != nil {
			return nil, err
		}
	}
	if len(pairs) == 0 {
		return values, nil
	}
	fields, err := s.fields()
	if err != nil {
		return nil, err
	}
	typed, err := fields.FromText(pairs)
	if err != nil {
		return nil, err
	}
	// Only what was typed may name a local file: --input may be someone else's.
	if typed, err = fields.MapFiles(typed, s.attach); err != nil {
		return nil, err
	}
	return overlay(values, typed), nil
}

func splitPairs(args []string) (map[string]string, error) {
	pairs := make(map[string]string, len(args))
	for _, arg := range args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok || key == "" {
			return nil, usagef(`%q is not key=value; quote a value that holds spaces, as in reason="too high"`, arg)
		}
		if !utf8.ValidString(arg) {
			return nil, usagef("the value of %s is not UTF-8; set the terminal's encoding to UTF-8", key)
		}
		if _, twice := pairs[key]; twice {
			return nil, usagef("%s is given twice; a list is written as %[1]s.0=a %[1]s.1=b, or as JSON", key)
		}
		pairs[key] = value
	}
	return pairs, nil
}

func (s valueSource) attach(field string, value any) (any, error) {
	text, isText := value.(string)
	if !isText {
		return value, nil
	}
	path, marked := strings.CutPrefix(text, "@")
	if !marked {
		return nil, usagef("%s takes a file: write %[1]s=@%s", field, text)
	}
	file, err := openUpload(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	defer file.Close()
	return s.store(filepath.Base(path), mediaTypeOf(path), file)
}

// openUpload refuses what the server would, before any of it is sent.
func openUpload(path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New(path + " is a folder, not a file")
	case info.Size() > host.MaxFileBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, host.MaxFileBytes>>20)
	}
	return os.Open(path)
}

func mediaTypeOf(path string) string {
	if mediaType := mime.TypeByExtension(filepath.Ext(path)); mediaType != "" {
		return mediaType
	}
	return "application/octet-stream"
}

// uploader stores files on the server, for a form's link or, with "", for a run's start.
func uploader(cmd *cobra.Command, api client.Client, link string) func(string, string, io.Reader) (any, error) {
	return func(name, mediaType string, content io.Reader) (any, error) {
		request := client.Route(http.MethodPost, "uploads").Where(map[string]string{"name": name, "link": link}).With(content)
		request.Header = http.Header{"Content-Type": {mediaType}}
		return client.Call[any](cmd.Context(), api, request)
	}
}

// overlay merges objects member by member; any other value of over replaces the one under it.
func overlay(under, over map[string]any) map[string]any {
	merged := maps.Clone(under)
	for key, value := range over {
		old, wasObject := merged[key].(map[string]any)
		if object, isObject := value.(map[string]any); wasObject && isObject {
			value = overlay(old, object)
		}
		merged[key] = value
	}
	return merged
}

// maxValuesRead is above the parser's own limit, which is the one that a user is told.
const maxValuesRead = 1 << 20

// readValuesFile reads JSON or YAML from a file, or from stdin for "-".
func readValuesFile(path string, stdin io.Reader) (map[string]any, error) {
	name, source := "standard input", stdin
	if path != "-" {
		file, err := openUpload(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, source = path, file
	}
	data, err := io.ReadAll(io.LimitReader(source, maxValuesRead))
	if err != nil {
		return nil, err
	}
	return parseValues(name, data)
}

func parseValues(name string, data []byte) (map[string]any, error) {
	return ruleset.ParseValues(ruleset.File{Path: name, Content: data})
}

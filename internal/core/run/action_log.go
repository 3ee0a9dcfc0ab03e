package run

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineInstantAction((*decision).log)
	defineEvent[*LogWritten]("log.written", Wording{look.Neutral, look.File, "Logged at level {level}", "{message}"})
	defineEvent[*FileAttached]("file.attached", Wording{look.Neutral, look.File, "Attached *{name}*", ""})
}

const maxLogBytes = 16 << 10

// A File is the value of a file field. Its content lives outside the log.
type File struct {
	Name   string `json:"name" show:"admin"`
	Type   string `json:"type"`
	Size   int64  `json:"size" show:"all"`
	Digest string `json:"digest"`
}

// FileOf reads a value as a file.
func FileOf(value any) (f File, ok bool) {
	if _, isMap := value.(map[string]any); !isMap {
		return f, false
	}
	return f, json.Unmarshal([]byte(expr.Text(value)), &f) == nil && f.Digest != "" && f.Name != ""
}

func (d *decision) log(_ *ruleset.Action, step *ruleset.Log) error {
	level, err := d.shownText(step.Level)
	if err != nil {
		return err
	}
	if !slices.Contains(ruleset.LogLevels, level) {
		return failf(codeInvalidValue, "level must be one of %s", strings.Join(ruleset.LogLevels, ", "))
	}
	message, err := d.shownText(step.Message)
	if err != nil {
		return err
	}
	files, err := d.files(step.Attach)
	if err != nil {
		return err
	}
	e := &LogWritten{Place: d.place(), Level: level, Message: clip(message, maxLogBytes)}
	d.bytes += expr.Size(e.Message)
	d.emit(e)
	for _, file := range files {
		d.bytes += len(file.Name) + len(file.Type)
		d.emit(&FileAttached{File: file})
	}
	return nil
}

func (d *decision) files(attach *expr.Template) ([]File, error) {
	if attach == nil {
		return nil, nil
	}
	value, err := d.public("attach", attach)
	if err != nil {
		return nil, err
	}
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	var files []File
	for _, item := range list {
		if file, ok := FileOf(item); ok {
			files = append(files, file)
		} else if item != nil {
			return nil, failf(codeInvalidValue, "attach takes files, not %s", expr.TypeName(item))
		}
	}
	if len(d.Attachments)+len(files) > MaxAttachments {
		return nil, failf(codeLimit, "a run has at most %d attachments", MaxAttachments)
	}
	return files, nil
}

// LogWritten is an entry in the run's log. As a command it adds one from outside.
type LogWritten struct {
	Place
	Level   string       `json:"level" show:"all"`
	Message string       `json:"message" show:"text"`
	By      access.Actor `json:"by,omitzero" show:"all"`
}

func (*LogWritten) apply(*State, time.Time) {}

func (e *LogWritten) decide(d *decision) error {
	switch {
	case !slices.Contains(ruleset.LogLevels, e.Level):
		return fault.New(fault.InvalidValues, "level must be one of %s", strings.Join(ruleset.LogLevels, ", "))
	case strings.TrimSpace(e.Message) == "":
		return fault.New(fault.InvalidValues, "the message is empty")
	case len(e.Message) > maxLogBytes:
		return fault.New(fault.TooLarge, "a log entry has at most %d KiB", maxLogBytes>>10).WithHint("Attach it as a file.")
	}
	if err := d.needRoom("log entry"); err != nil {
		return err
	}
	d.emit(e)
	return nil
}

// FileAttached adds a file to the run's log. As a command it adds one from outside.
type FileAttached struct {
	File
	By access.Actor `json:"by,omitzero" show:"all"`
}

// apply never replaces an attachment: a second file of the same name gets a number.
func (e *FileAttached) apply(s *State, _ time.Time) {
	file := e.File
	if existing, taken := s.Attachment(file.Name); taken && existing == file {
		return
	}
	for n := len(s.Attachments) + 1; ; n++ {
		if _, taken := s.Attachment(file.Name); !taken {
			break
		}
		file.Name = strconv.Itoa(n) + "-" + e.Name
	}
	s.Attachments = append(s.Attachments, file)
}

func (e *FileAttached) decide(d *decision) error {
	existing, taken := d.Attachment(e.Name)
	switch {
	case taken && existing.Digest != e.Digest:
		return fault.New(fault.Conflict, "the run already has another file named %q", e.Name).WithHint("Choose another name.")
	case taken:
	case len(d.Attachments) >= MaxAttachments:
		return fault.New(fault.TooLarge, "a run has at most %d attachments", MaxAttachments)
	default:
		d.emit(e)
	}
	return nil
}

// Attachment finds a file of the run's log by its name.
func (s *State) Attachment(name string) (File, bool) {
	if i := slices.IndexFunc(s.Attachments, func(f File) bool { return f.Name == name }); i >= 0 {
		return s.Attachments[i], true
	}
	return File{}, false
}

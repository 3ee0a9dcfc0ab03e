package services_test

import (
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (r *rig) saveFile(p access.Principal, kind files.FileKind, path, content string) error {
	return errOf(r.Files.SaveFile(r.ctx, p, kind, path, "", strings.NewReader(content)))
}

func (r *rig) textOf(_ files.FileInfo, content io.ReadSeekCloser, err error) string {
	r.t.Helper()
	r.check(err)
	defer content.Close()
	text, err := io.ReadAll(content)
	r.check(err)
	return string(text)
}

// contentsOnDisk counts the files in the content store.
func (r *rig) contentsOnDisk() (n int) {
	r.t.Helper()
	r.check(filepath.WalkDir(filepath.Join(r.config.Dir, "files"), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			n++
		}
		return err
	}))
	return n + len(r.objects())
}

func TestFilesStayInsideTheirGrant(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: mine}`, `{name: theirs}`)
		p := r.agent(access.Grant{Rulesets: []string{"mine"}, Storage: access.Write, StoragePrefix: "in", ContextFiles: access.Read})
		for _, path := range []string{"in", "inbox/a", "out/a"} {
			r.check(r.saveFile(operator, files.Storage, path, "theirs"))
			r.refused(fault.Forbidden, r.saveFile(p, files.Storage, path, "x"))
			_, _, err := r.Files.OpenFile(r.ctx, p, files.Storage, path)
			r.refused(fault.NotFound, err)
		}
		for _, path := range []string{"", "in/../out/a", "/in/a", "in//a", `in\a`, "in/a\n", "in/\xff", "in/" + strings.Repeat("a", 510)} {
			r.refused(fault.InvalidValues, r.saveFile(p, files.Storage, path, "x"))
		}
		r.check(r.saveFile(p, files.Storage, "in/a", "old"))
		r.check(r.Files.DeleteFile(r.ctx, p, files.Storage, "in/a"))
		r.refused(fault.NotFound, r.Files.DeleteFile(r.ctx, p, files.Storage, "in/a"))
		r.check(r.saveFile(p, files.Storage, "in/a", "new"))
		r.restart(0)
		r.same(r.textOf(r.Files.OpenFile(r.ctx, p, files.Storage, "in/a")), "new")

		r.check(r.saveFile(operator, files.Context, "mine/a", ""))
		r.check(r.saveFile(operator, files.Context, "theirs/a", ""))
		r.refused(fault.NotFound, r.saveFile(operator, files.Context, "nobodys/a", ""))
		r.refused(fault.Forbidden, r.saveFile(p, files.Context, "mine/a", ""))
		for kind, want := range map[files.FileKind]string{files.Storage: "in/a", files.Context: "mine/a"} {
			page, err := r.Files.List(r.ctx, p, kind, "", journal.Page{Limit: 1})
			r.check(err)
			r.same(page.Files[0].Path, want)
			r.same(page.NextCursor, "")
		}
	})
}

func TestLoadReadsFilesAsPeopleSaveThem(t *testing.T) {
	const text = "{\"café\":\n1.10}\n"
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
		return encoded
	}
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(`
name: read
outputs: {text: {type: text}, price: {type: number}}
rules:
  - do:
      - load: {path: a.JSON, from: context, as: text, into: raw}
      - load: {path: a.JSON, from: context, into: parsed}
      - set: {text: "<{{ raw }}>", price: "{{ parsed['café'] + raw.size() }}"}
`)
		r.same(r.start("read", nil).Error.Code, fault.NotFound)
		for _, saved := range []string{
			text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16(unicode.LittleEndian, unicode.UseBOM), utf16(unicode.BigEndian, unicode.UseBOM),
		} {
			r.check(r.saveFile(operator, files.Context, "read/a.JSON", saved))
			r.same(r.start("read", nil).Outputs, values{"text": "<" + text + ">", "price": 16.1})
		}
		for saved, cause := range map[string]string{
			"caf\xe9": "UTF-8", "\ufeffcaf\xe9": "UTF-8", "1\x00": "byte order mark", "{": "not JSON", strings.Repeat(" ", 512<<10+1): "512 KiB",
		} {
			r.check(r.saveFile(operator, files.Context, "read/a.JSON", saved))
			if failure := r.start("read", nil).Error; failure == nil || !strings.Contains(failure.Message, cause) {
				t.Errorf("%.20q gave %v, which does not name %s", saved, failure, cause)
			}
		}
	})
}

func TestSaveKeepsTextAndValues(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`
name: write
inputs: {path: {}}
outputs: {back: {type: object}}
rules:
  - do:
      - save: {path: note.txt, content: "for {{ path }}"}
      - save: {path: "{{ path }}", content: {n: 9007199254740993}}
      - load: {path: "{{ path }}", into: back}
`)
		r.same(r.start("write", values{"path": "a/b"}).Outputs["back"], values{"n": 9007199254740993})
		r.same(r.textOf(r.Files.OpenFile(r.ctx, operator, files.Storage, "note.txt")), "for a/b")
		r.same(r.start("write", values{"path": "../b"}).Error.Code, fault.InvalidValues)
	})
}

func TestFileFieldsTakeOnlyWhatTheCallerSent(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource, `
name: claim
inputs: {draft: {type: file}}
rules:
  - do:
      - human:
          fields: {kept: {type: file, value: "{{ draft }}"}, receipts: {type: list, items: {type: file}}, sum: {type: number}}
          into: a
      - log: {message: filed, attach: "{{ [a.kept] + a.receipts }}"}
      - save: {path: copy, content: "{{ a.receipts[1] }}"}
`)
		paused := r.start("claim", values{"draft": values{"name": "draft.txt", "content": "draft"}})
		upload, err := r.Runs.Upload(r.ctx, linkHolder, paused.Form.URL, `C:\scans\taxi.pdf`, "", strings.NewReader("uploaded"))
		r.check(err)
		r.same(upload["name"], "taxi.pdf")
		r.same(upload["type"], "application/pdf")
		unproven, inline := maps.Clone(upload), values{"name": "bus.png", "content_base64": "aW5saW5l"}
		delete(unproven, "receipt")

		before := r.contentsOnDisk()
		for _, bad := range []any{unproven, "taxi.pdf", 7, values{"name": "a", "content_base64": "?"}, values{"content": "no name"}} {
			refusal := r.refused(fault.InvalidValues, errOf(r.submit(operator, paused, values{"receipts": []any{inline, bad}})))
			r.same(refusal.Fields["receipts.1"] != "", true)
		}
		r.refused(fault.InvalidValues, errOf(r.submit(operator, paused, values{"receipts": []any{inline}, "sum": "lots"})))
		r.refused(fault.Malformed, errOf(r.Runs.Upload(r.ctx, linkHolder, paused.Form.URL, "a", "", iotest.ErrReader(io.ErrUnexpectedEOF))))
		r.refused(fault.Forbidden, errOf(r.Runs.Upload(r.ctx, linkHolder, "", "a", "", strings.NewReader("x"))))
		r.refused(fault.InvalidValues, errOf(r.Runs.Upload(r.ctx, linkHolder, r.start("ask", nil).Form.URL, "a", "", strings.NewReader("x"))))
		r.same(r.contentsOnDisk(), before)

		r.same(r.answer(paused, values{"receipts": []any{upload, inline}}).Status, runs.Completed)
		for name, want := range map[string]string{"draft.txt": "draft", "taxi.pdf": "uploaded", "bus.png": "inline"} {
			r.same(r.textOf(r.Runs.OpenRunFile(r.ctx, operator, paused.RunID, name)), want)
		}
		r.same(r.textOf(r.Files.OpenFile(r.ctx, operator, files.Storage, "copy")), "inline")
		r.refused(fault.Conflict, errOf(r.Runs.AttachFile(r.ctx, operator, paused.RunID, "bus.png", "", strings.NewReader("other"))))
	})
}

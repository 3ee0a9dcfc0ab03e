// Package sourcetree reads the source files below some paths, as Git would see them, and hands them to a scan.
package sourcetree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fermata/fermata/internal/core/scan"
)

// A batch keeps memory flat, and is small enough to send to a server.
const batchFiles, batchBytes = 200, 2 << 20

type scanFunc func(context.Context, []scan.File) (scan.Report, error)

// A sourceWalk reads files and scans them in batches.
type sourceWalk struct {
	scan   scanFunc
	report scan.Report
	batch  []scan.File
	bytes  int
	// roots holds the root under which each name was met.
	roots map[string]string
	// ignored holds the files and folders that a .gitignore kept out, and .git.
	ignored []string
}

// Scan gives scanBatch the files below paths, a batch at a time, and joins its reports.
func Scan(ctx context.Context, paths []string, scanBatch scanFunc) (scan.Report, error) {
	w := sourceWalk{scan: scanBatch, roots: map[string]string{}}
	for _, given := range paths {
		info, err := os.Stat(given)
		if err != nil {
			return scan.Report{}, err
		}
		full := RealPath(given)
		root := scanRoot(full, info.IsDir() && len(paths) == 1)
		name, _ := filepath.Rel(root, full) // root holds it
		name = filepath.ToSlash(name)
		if err := w.visit(ctx, root, name, info.Mode(), ignoresAbove(root, name)); err != nil {
			return scan.Report{}, err
		}
	}
	err := w.flush(ctx)
	return w.report, err
}

// ScanFolder is [Scan] for one folder, named from root. It also lists what a .gitignore kept out.
func ScanFolder(ctx context.Context, root, name string, scanBatch scanFunc) (_ scan.Report, ignored []string, _ error) {
	w := sourceWalk{scan: scanBatch, roots: map[string]string{}}
	if err := w.visit(ctx, root, name, os.ModeDir, ignoresAbove(root, name)); err != nil {
		return scan.Report{}, nil, err
	}
	err := w.flush(ctx)
	return w.report, w.ignored, err
}

// RealPath is absolute, with links resolved where they can be.
func RealPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(absolutePath(name)); err == nil {
		return resolved
	}
	return absolutePath(name)
}

func absolutePath(name string) string {
	full, _ := filepath.Abs(name) // without a working folder, reading the path fails too
	return full
}

// scanRoot is the folder that findings' paths start from: the repository's root, so that
// fingerprints do not depend on where the command runs, or else the working folder.
func scanRoot(full string, onlyFolder bool) string {
	if root := RepositoryRoot(full); root != "" {
		return root
	}
	if name, err := filepath.Rel(RealPath("."), full); err == nil && filepath.IsLocal(name) {
		return RealPath(".")
	}
	if onlyFolder {
		return full
	}
	return filepath.Dir(full)
}

// RepositoryRoot is empty outside a Git repository.
func RepositoryRoot(full string) string {
	for folder := full; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

func (w *sourceWalk) skip(name, reason string) {
	w.report.Add(scan.Report{Skipped: []scan.Skipped{{Path: name, Reason: reason}}})
}

func (w *sourceWalk) skipUnreadable(name string, err error) {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	w.skip(name, "unreadable: "+err.Error())
}

func (w *sourceWalk) visit(ctx context.Context, root, name string, mode fs.FileMode, ignored ignores) error {
	if earlier, met := w.roots[name]; met && earlier == root {
		return nil
	} else if met && !mode.IsDir() {
		return fmt.Errorf("both %s and %s hold %s; scan them one at a time", earlier, root, name)
	}
	w.roots[name] = root
	switch {
	case mode.IsRegular():
		return w.read(ctx, root, name)
	case !mode.IsDir():
		w.skip(name, "a link, or not a regular file")
		return nil
	case name != "." && scan.SkipsPath(name+"/") == "vendored":
		w.skip(name+"/", "vendored")
		return nil
	}
	entries, err := os.ReadDir(filepath.Join(root, name))
	if err != nil {
		w.skipUnreadable(strings.TrimPrefix(name+"/", "./"), err)
	}
	ignored = ignored.with(root, name)
	for _, entry := range entries {
		child := path.Join(name, entry.Name())
		if entry.Name() == ".git" || ignored.match(child, entry.IsDir()) {
			w.ignored = append(w.ignored, child)
			continue
		}
		if err := w.visit(ctx, root, child, entry.Type(), ignored); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *sourceWalk) read(ctx context.Context, root, name string) error {
	f, err := os.Open(filepath.Join(root, name))
	if err != nil {
		w.skipUnreadable(name, err)
		return nil
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, scan.MaxFileSize+1))
	if err != nil {
		w.skipUnreadable(name, err)
		return nil
	}
	w.batch, w.bytes = append(w.batch, scan.File{Path: name, Content: content}), w.bytes+len(content)
	if len(w.batch) < batchFiles && w.bytes < batchBytes {
		return nil
	}
	return w.flush(ctx)
}

func (w *sourceWalk) flush(ctx context.Context) (err error) {
	var part scan.Report
	if len(w.batch) > 0 {
		part, err = w.scan(ctx, w.batch)
	}
	w.report.Add(part)
	w.batch, w.bytes = nil, 0
	return err
}

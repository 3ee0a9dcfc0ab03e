// Package archive is the format of a backup: a gzipped tar file that starts with a manifest.
package archive

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	format       = 1
	manifestName = "fermata-backup.json"
)

// A Manifest describes a backup.
type Manifest struct {
	Format    int       `json:"format"`
	CreatedAt time.Time `json:"created_at"`
	// Bytes is the size of the other entries together.
	Bytes int64 `json:"bytes"`
	// WaitingMessages counts the NATS messages that had yet to start their runs. No backup holds them.
	WaitingMessages uint64 `json:"waiting_messages,omitempty"`
}

// An Entry is a file to store.
type Entry struct{ Name, Path string }

// Write ends the archive only if all went well, so one that broke off never reads as whole.
func Write(w io.Writer, entries []Entry, waitingMessages uint64) error {
	manifest := Manifest{Format: format, CreatedAt: time.Now().UTC().Truncate(time.Second), WaitingMessages: waitingMessages}
	for _, entry := range entries {
		info, err := os.Stat(entry.Path)
		if err != nil {
			return err
		}
		manifest.Bytes += info.Size()
	}
	text, _ := json.Marshal(manifest)                   // it has only plain fields
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	files := tar.NewWriter(zipped)
	begin := func(name string, size int64) error {
		return files.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: manifest.CreatedAt})
	}
	if err := begin(manifestName, int64(len(text))); err != nil {
		return err
	}
	_, err := files.Write(text)
	store := func(entry Entry) error {
		f, err := os.Open(entry.Path)
		if err != nil {
			return err
		}
		defer f.Close()
		info, err := f.Stat()
		if err == nil {
			err = begin(entry.Name, info.Size())
		}
		if err == nil {
			_, err = io.Copy(files, f)
		}
		return err
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = store(entries[i])
	}
	if err != nil {
		return err
	}
	return cmp.Or(files.Close(), zipped.Close())
}

// Read calls each for every entry. Only when it returns nil has the checksum vouched for them.
func Read(
	ctx context.Context,
	r io.Reader,
	progress func(done, total int64),
	each func(name string, content io.Reader) error,
) (m Manifest, _ error) {
	foreign := errors.New("it is not a backup of Fermata, or its start is damaged")
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return m, fmt.Errorf("%w (%w)", foreign, err)
	}
	files := tar.NewReader(zipped)
	first, err := files.Next()
	switch {
	case err != nil || first.Name != manifestName || json.NewDecoder(io.LimitReader(files, 1<<16)).Decode(&m) != nil:
		return m, foreign
	case m.Format != format:
		return m, fmt.Errorf(
			"the backup has format %d and this build reads format %d; use the newer release that wrote it",
			m.Format,
			format,
		)
	}
	content := &meter{ctx: ctx, from: files, moved: func(done int64) { progress(done, m.Bytes) }}
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, zipped) // the checksum is at the very end
			return m, broken(err)
		}
		if err != nil {
			return m, broken(err)
		}
		if err := each(header.Name, content); err != nil {
			return m, err
		}
	}
}

func broken(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // Readers end with the bare value.
		return err
	}
	return fmt.Errorf("the backup is damaged or cut short (%w)", err)
}

type meter struct {
	ctx   context.Context
	from  io.Reader
	done  int64
	moved func(done int64)
}

func (m *meter) Read(b []byte) (int, error) {
	n, err := m.from.Read(b)
	m.done += int64(n)
	m.moved(m.done)
	return n, cmp.Or(m.ctx.Err(), broken(err))
}

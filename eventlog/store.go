package eventlog

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrInUse means that another [Store], in this process or another, has the file open.
var ErrInUse = errors.New("eventlog: the file is in use by another process")

// pageBytes is twice the usual: smaller pages fit too few commits to fill well.
const pageBytes = 8 << 10

// A Store is the [Log] in one bbolt file. Its reads never lag behind an Append
// that has returned.
type Store struct {
	db    *bolt.DB
	id    string
	index Index

	// queue is unbuffered: waiting commits stay with their callers, who can
	// withdraw them, and the writer holds one bounded batch.
	queue   chan *request
	durable atomic.Pointer[mark]
	noted   map[eventType]bool

	closing, writerDone chan struct{}
	close               func() error
}

var _ Log = (*Store)(nil)

// Open opens the log at path, and creates it if the file is missing. A nil
// index means no views. After [ErrDamaged], the file may stay locked until the
// process ends.
func Open(path string, index Index) (*Store, error) {
	if index == nil {
		index = func(Commit) []Row { return nil }
	}
	s := &Store{
		index:      index,
		queue:      make(chan *request),
		noted:      map[eventType]bool{},
		closing:    make(chan struct{}),
		writerDone: make(chan struct{}),
	}
	if err := guard(func() error { return s.open(path) }); err != nil {
		if s.db != nil {
			s.db.Close()
		}
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	s.close = sync.OnceValue(func() error {
		close(s.closing)
		<-s.writerDone
		return s.db.Close()
	})
	go s.write()
	return s, nil
}

// ID returns the log's identity, made at random when its file was created.
func (s *Store) ID() string { return s.id }

// Size returns how many bytes at the start of the file are in use. The rest is room to grow.
func (s *Store) Size() (size int64, err error) {
	err = s.read(func(tx *bolt.Tx) error {
		size = tx.Size()
		return nil
	})
	return size, err
}

// Close finishes the transaction under way and releases the file.
func (s *Store) Close() error { return s.close() }

func (s *Store) open(path string) (err error) {
	options := &bolt.Options{
		Timeout:      time.Nanosecond, // try the lock once; zero waits forever
		FreelistType: bolt.FreelistMapType,
		PageSize:     pageBytes,
		NoStatistics: true,
	}
	if runtime.GOOS != "windows" { // where the file would grow to the map's size
		options.InitialMmapSize = 1 << 30 // a remap waits for every reader
	}
	s.db, err = bolt.Open(path, 0o600, options)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return ErrInUse
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum),
		err != nil && strings.HasPrefix(err.Error(), "file size too small"): // bbolt has no value for it
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case err != nil:
		return err
	}
	if err := s.db.View(s.readMeta); err != nil {
		return err
	}
	if s.id != "" {
		// A killed process may have written its last transaction without syncing it.
		return s.db.Sync()
	}
	if err := s.db.Update(func(tx *bolt.Tx) error { return createBuckets(tx, rand.Text()) }); err != nil {
		return err
	}
	return errors.Join(syncFolder(filepath.Dir(path)), s.db.View(s.readMeta))
}

// readMeta leaves s.id empty for a new file.
func (s *Store) readMeta(tx *bolt.Tx) error {
	if first, _ := tx.Cursor().First(); first == nil {
		return nil
	}
	info, err := os.Stat(s.db.Path())
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return fmt.Errorf("%w: the file was cut to %d bytes of %d", ErrDamaged, info.Size(), tx.Size())
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return errors.New("eventlog: the file is not an event log")
	}
	if found := meta.Get(formatKey); len(found) == 1 && found[0] > format {
		return formatError(found[0])
	}
	id, ok := unseal(idKey, meta.Get(idKey))
	if !ok {
		return fmt.Errorf("%w: the log's identity", ErrDamaged)
	}
	if err := checkHeaders(s.db.Path(), uint64(tx.ID())); err != nil {
		return err
	}
	for _, name := range logBuckets {
		if tx.Bucket(name) == nil {
			return damaged("the table %q is missing", name)
		}
	}
	s.id = string(id)
	s.durable.Store(&mark{position: lastPosition(tx), passed: make(chan struct{})})
	return nil
}

// raiseFormat comes with a commit, so that a file that was only read still opens in the release that wrote it.
func raiseFormat(tx *bolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if found := meta.Get(formatKey); len(found) == 1 && found[0] == format {
		return nil
	}
	return meta.Put(formatKey, []byte{format})
}

func createBuckets(tx *bolt.Tx, id string) error {
	for _, name := range append([][]byte{metaBucket}, logBuckets...) {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	meta := tx.Bucket(metaBucket)
	return errors.Join(meta.Put(formatKey, []byte{format}), meta.Put(idKey, seal(idKey, []byte(id))))
}

func lastPosition(tx *bolt.Tx) Position { return Position(tx.Bucket(commitsBucket).Sequence()) }

// syncFolder makes a new file's name durable. Windows has no such call.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

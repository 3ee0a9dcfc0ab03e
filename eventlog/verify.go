package eventlog

import (
	"bytes"
	"context"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// An Audit receives what [Store.Verify] finds.
type Audit struct {
	// Commit gets each stream's commits together and in order, up to any damage.
	// last marks a stream's latest. An error counts as damage, and ends that stream's turn.
	Commit   func(c Commit, last bool) error
	Damage   func(error)
	Progress Progress
}

// Verify checks every checksum and chain, and that the views hold exactly the rows
// that the log gives. It goes on past damage, and fails only if it cannot look at all.
// It is one long read, so nothing should append meanwhile.
func (s *Store) Verify(ctx context.Context, audit Audit) error {
	return s.read(func(tx *bolt.Tx) error {
		v := verifier{Audit: audit, store: s, tx: tx, rows: map[string]int{}}
		v.check("the list of streams", func() error {
			total, done := int64(tx.Bucket(headsBucket).Stats().KeyN), int64(0)
			return tx.Bucket(headsBucket).ForEach(func(stream, _ []byte) error {
				v.check("", func() error { return v.stream(string(stream)) })
				done++
				audit.Progress(done, total)
				return ctx.Err()
			})
		})
		if v.damaged || ctx.Err() != nil { // the counts would only echo it
			return ctx.Err()
		}
		v.check("the order of commits", v.positions)
		for _, view := range viewNames(tx) {
			v.check(fmt.Sprintf("view %q", view), func() error { return v.view(view) })
		}
		v.check("the file's pages", v.pages)
		return nil
	})
}

type verifier struct {
	Audit
	store   *Store
	tx      *bolt.Tx
	damaged bool
	commits int
	rows    map[string]int
}

func (v *verifier) check(what string, f func() error) {
	if err := guard(f); err != nil {
		if v.damaged = true; what != "" {
			err = fmt.Errorf("%s: %w", what, err)
		}
		v.Damage(err)
	}
}

func (v *verifier) stream(stream string) error {
	h, err := readHead(v.tx.Bucket(headsBucket), stream)
	if err != nil {
		return err
	}
	first := uint64(1)
	if h.erased() {
		first = h.version
	}
	var r record
	for version := first; version <= h.version; version++ {
		sum := r.sum
		if r, err = readVersion(v.tx.Bucket(commitsBucket), stream, h, version); err != nil {
			return err
		}
		if !h.erased() && r.previousSum != sum {
			return damaged("version %d of stream %q does not follow from the one before", version, stream)
		}
		if err := v.Commit(r.Commit, version == h.version); err != nil {
			return fmt.Errorf("version %d of stream %q: %w", version, stream, err)
		}
		v.commits++
	}
	given, err := v.store.rowsOfStream(v.tx, stream)
	if err != nil {
		return err
	}
	for _, row := range given {
		var stored []byte
		if rows := v.tx.Bucket(viewBucket(row.View)); rows != nil {
			stored = rows.Get(row.Key)
		}
		if value, ok := unseal(row.Key, stored); !ok || !bytes.Equal(value, row.Value) {
			return damaged("view %q has a wrong row, or none, for stream %q", row.View, stream)
		}
		v.rows[row.View]++
	}
	return nil
}

// positions wants each position to hold a commit of a known stream, or to have been erased.
func (v *verifier) positions() error {
	after, commits := Position(0), v.tx.Bucket(commitsBucket)
	err := commits.ForEach(func(k, _ []byte) error {
		if after = positionAfter(v.tx, after); !bytes.Equal(k, numbers(uint64(after))) {
			return damaged("commit %d is missing", after)
		}
		v.commits--
		return nil
	})
	switch {
	case err != nil:
		return err
	case after != lastPosition(v.tx):
		return damaged("the log ends at commit %d, and should at %d", after, lastPosition(v.tx))
	case v.commits != 0:
		return damaged("%d commits belong to no stream", -v.commits)
	}
	return nil
}

func (v *verifier) view(view string) error {
	if stored := v.tx.Bucket(viewBucket(view)).Stats().KeyN; stored != v.rows[view] {
		return damaged("it has %d rows, and the log gives %d", stored, v.rows[view])
	}
	return nil
}

// pages wants every page to be either in use or free: a used page on the free list would be written over.
// bbolt's own check finds more, but does it in a goroutine where a memory fault would end the process.
func (v *verifier) pages() error {
	used, unused := v.tx.Cursor().Bucket().Stats(), 0
	pages := int(v.tx.Size()) / pageBytes
	for id := 2; id < pages; id++ {
		page, err := v.tx.Page(id)
		switch {
		case err != nil:
			return err
		case page.Type == "free":
			unused++
		case page.Type == "freelist":
			unused += 1 + page.OverflowCount
			fallthrough
		default:
			id += page.OverflowCount
		}
	}
	if counted := 2 + unused + used.BranchPageN + used.BranchOverflowN + used.LeafPageN + used.LeafOverflowN; counted != pages {
		return damaged("%d are accounted for, of %d", counted, pages)
	}
	return nil
}

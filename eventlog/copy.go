package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// stretchBytes bounds one read of a table. While a read is open, the writer can
// neither enlarge the file's map nor use freed pages again.
const stretchBytes = 1 << 20

// CopyTo writes the log to a new file, as it is when the call ends. Appends go on meanwhile,
// since it reads in short stretches and then mends what they changed. The copy has no views, and
// none of the bytes that were erased before the call. It fails at a damaged value.
func (s *Store) CopyTo(ctx context.Context, path string, progress Progress) error {
	db, err := bolt.Open(path, 0o600, &bolt.Options{PageSize: pageBytes, NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	c := copier{from: s, to: db, progress: progress}
	if err := cmp.Or(c.copy(ctx), db.Sync(), db.Close()); err != nil {
		return fmt.Errorf("copy %s: %w", s.db.Path(), err)
	}
	return nil
}

type copier struct {
	from        *Store
	to          *bolt.DB
	progress    Progress
	done, total int64

	// entries have been read, and are not yet written.
	entries []entry
	bytes   int
}

// An entry without a value is one that its table lacks.
type entry struct{ table, key, value []byte }

func (c *copier) copy(ctx context.Context) error {
	began, err := c.from.Sync(ctx)
	if err != nil {
		return err
	}
	if c.total, err = c.from.Size(); err != nil {
		return err
	}
	if err := c.to.Update(func(tx *bolt.Tx) error { return createBuckets(tx, c.from.id) }); err != nil {
		return err
	}
	for _, table := range logBuckets {
		err := c.walk(ctx, table, nil, func(_ *bolt.Tx, key, value []byte) error {
			return c.take(table, key, value)
		})
		if err != nil {
			return err
		}
	}
	// This ends in a read that reaches the last commit, and the copy is the log as that read saw it.
	err = c.walk(ctx, commitsBucket, numbers(uint64(began)+1), c.takeChanges)
	c.progress(c.total, c.total)
	return err
}

// walk calls each for a table's entries from a key on, and writes what it takes between reads.
func (c *copier) walk(ctx context.Context, table, from []byte, each func(tx *bolt.Tx, key, value []byte) error) error {
	for more := true; more; more = from != nil {
		sequences := make([]uint64, len(logBuckets))
		err := c.from.read(func(tx *bolt.Tx) error {
			cursor := tx.Bucket(table).Cursor()
			k, v := cursor.Seek(from)
			for enough := c.bytes + stretchBytes; k != nil && c.bytes < enough; k, v = cursor.Next() {
				if err := each(tx, k, v); err != nil {
					return err
				}
			}
			from = bytes.Clone(k)
			for i, name := range logBuckets {
				sequences[i] = tx.Bucket(name).Sequence()
			}
			return tx.Bucket(typesBucket).ForEach(func(k, v []byte) error { return c.take(typesBucket, k, v) }) // there are few
		})
		if err == nil && (from == nil || c.bytes >= maxBatchBytes) {
			err = c.write(sequences)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		c.progress(min(c.done+int64(c.bytes), c.total-1), c.total)
	}
	return nil
}

func (c *copier) take(table, key, value []byte) error {
	if _, ok := unseal(key, value); !ok && value != nil {
		return damaged("the entry %.64q of table %s", key, table)
	}
	c.entries = append(c.entries, entry{table, bytes.Clone(key), bytes.Clone(value)})
	c.bytes += len(key) + len(value)
	return nil
}

// takeChanges takes the present state of every entry that storing a commit may have touched.
func (c *copier) takeChanges(tx *bolt.Tx, key, value []byte) error {
	r, err := decodeRecord(key, value)
	if err != nil {
		return err
	}
	var errs []error
	again := func(table, key []byte) { errs = append(errs, c.take(table, key, tx.Bucket(table).Get(key))) }
	gapAround := func(position Position) {
		if _, last := gapAt(tx, uint64(position)); last > 0 {
			again(gapsBucket, numbers(last))
		}
	}
	again(commitsBucket, key)
	again(headsBucket, []byte(r.Stream))
	again(middleBucket, numbers(uint64(r.Origin), r.Version-1))
	gapAround(r.Position - 1) // a replica skips positions
	for i, position := range r.Erased {
		again(commitsBucket, numbers(uint64(position)))
		again(middleBucket, numbers(uint64(r.Origin), uint64(i+1)))
		again(gapsBucket, numbers(uint64(position-1))) // gaps that meet become one
		gapAround(position)
	}
	return errors.Join(errs...)
}

func (c *copier) write(sequences []uint64) error {
	err := c.to.Update(func(tx *bolt.Tx) error {
		for i, name := range logBuckets {
			tx.Bucket(name).FillPercent = 1
			if err := tx.Bucket(name).SetSequence(sequences[i]); err != nil {
				return err
			}
		}
		for _, e := range c.entries {
			if err := e.store(tx.Bucket(e.table)); err != nil {
				return err
			}
		}
		return nil
	})
	c.done += int64(c.bytes)
	c.entries, c.bytes = nil, 0
	return err
}

func (e entry) store(table *bolt.Bucket) error {
	if e.value == nil {
		return table.Delete(e.key)
	}
	return table.Put(e.key, e.value)
}

// RenewID gives the log a new identity, as a copy needs whose history will part from
// the original's. Nothing else may use the store meanwhile.
func (s *Store) RenewID() error { return s.setID(rand.Text()) }

func (s *Store) setID(id string) error {
	s.id = id
	return s.update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(idKey, seal(idKey, []byte(s.id))) })
}

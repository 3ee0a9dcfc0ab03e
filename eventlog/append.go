package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Bounds on one transaction.
const (
	maxBatchCommits = 1024
	maxBatchBytes   = 8 << 20
)

// nearlyOrdered is the page fill for keys that mostly arrive in order.
const nearlyOrdered = 0.9

// errUnchanged rolls back a transaction that has nothing to sync.
var errUnchanged = errors.New("unchanged")

type request struct {
	commit  Commit
	body    []byte
	outcome error
	done    chan struct{}
}

// Append implements [Log]. Concurrent appends share a transaction. Once the
// writer has taken c, Append waits for the outcome even if ctx ends.
func (s *Store) Append(ctx context.Context, c Commit) error {
	if err := s.usable(ctx); err != nil {
		return err
	}
	if s.ReplicaOf() != "" {
		return errReplica
	}
	if err := c.Check(); err != nil {
		return err
	}
	body, err := packBody(c)
	if err != nil {
		return err
	}
	c.Time = time.UnixMilli(c.Time.UnixMilli()).UTC() // the Index must see what it will later read back
	r := &request{commit: c, body: body, done: make(chan struct{})}
	select {
	case s.queue <- r:
		<-r.done
		return r.outcome
	case <-s.closing:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// write is the one writer.
func (s *Store) write() {
	defer close(s.writerDone)
	var batch []*request
	for {
		select {
		case first := <-s.queue:
			runtime.Gosched() // callers that are about to append join this transaction
			batch = s.drain(append(batch[:0], first))
			s.settle(batch)
			for _, r := range batch {
				close(r.done)
			}
			clear(batch)
		case <-s.closing:
			return
		}
	}
}

func (s *Store) drain(batch []*request) []*request {
	for size := len(batch[0].body); len(batch) < maxBatchCommits && size < maxBatchBytes; {
		select {
		case r := <-s.queue:
			batch = append(batch, r)
			size += len(r.body)
		default:
			return batch
		}
	}
	return batch
}

// settle sets every request's outcome. A failed batch is retried in halves, so
// that one damaged stream does not fail its neighbours.
func (s *Store) settle(batch []*request) {
	switch err := s.putAll(batch); {
	case err == nil:
	case len(batch) == 1:
		batch[0].outcome = err
	default:
		s.settle(batch[:len(batch)/2])
		s.settle(batch[len(batch)/2:])
	}
}

func (s *Store) putAll(batch []*request) error {
	return s.transact(func(commits, heads *bolt.Bucket) error {
		for _, r := range batch {
			r.outcome = s.put(commits, heads, r)
			if r.outcome != nil && !errors.Is(r.outcome, ErrConflict) && !errors.Is(r.outcome, ErrErased) {
				return r.outcome
			}
		}
		return nil
	})
}

// transact makes what add adds durable, and then moves the mark. Only the one writer calls it.
func (s *Store) transact(add func(commits, heads *bolt.Bucket) error) error {
	before := s.durable.Load()
	if before.failure != nil {
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, before.failure)
	}
	var last Position
	err := guard(func() error {
		return s.db.Update(func(tx *bolt.Tx) error {
			commits, heads := tx.Bucket(commitsBucket), tx.Bucket(headsBucket)
			commits.FillPercent, heads.FillPercent = 1, nearlyOrdered
			if err := add(commits, heads); err != nil {
				return err
			}
			if last = lastPosition(tx); last == before.position {
				return errUnchanged
			}
			return raiseFormat(tx)
		})
	})
	if err != nil {
		clear(s.noted)
	}
	switch {
	case err == nil:
		s.setMark(last, nil)
		return nil
	case errors.Is(err, errUnchanged):
		return nil
	case last == 0 || s.endsAt(before.position): // as on a full disk
		return err
	}
	// The transaction is visible but its sync failed. Nothing may build on it.
	failure := fmt.Errorf("eventlog: the disk failed to sync; repair it and restart: %w", err)
	s.setMark(before.position, failure)
	return fmt.Errorf("%w: %w", ErrUnknownOutcome, failure)
}

func (s *Store) endsAt(position Position) bool {
	var last Position
	err := s.read(func(tx *bolt.Tx) error {
		last = lastPosition(tx)
		return nil
	})
	return err == nil && last == position
}

// put adds one commit to the transaction. It changes nothing on a conflict.
func (s *Store) put(commits, heads *bolt.Bucket, r *request) error {
	c, body := r.commit, r.body
	t, err := readTip(commits, heads, c)
	if err != nil || t.holds {
		return err
	}
	if c.Tombstone {
		erased, err := erase(commits.Tx(), c.Stream, t.head)
		if err != nil {
			return err
		}
		body = packTombstone(erased)
	}
	c.Position = Position(commits.Sequence() + 1)
	c.Origin = cmp.Or(t.origin, c.Position)
	return s.place(commits, heads, t, c, body)
}

// A tip is the end of a stream, as a commit that is offered to it finds it.
type tip struct {
	head
	previous record
	// holds means that the stream has that very commit already.
	holds bool
}

// readTip fails unless c is the stream's next commit, or one that it holds.
func readTip(commits, heads *bolt.Bucket, c Commit) (t tip, err error) {
	if t.head, err = readHead(heads, c.Stream); err != nil {
		return t, err
	}
	rival, refusal := min(c.Version, t.version), ErrConflict
	switch {
	case t.erased():
		rival, refusal = t.version, ErrErased
	case c.Version == 0 || c.Version > t.version+1:
		return t, ErrConflict
	case t.version == 0:
		return t, nil
	}
	if t.previous, err = readVersion(commits, c.Stream, t.head, rival); err != nil {
		return t, err
	}
	t.holds = t.previous.Version == c.Version && t.previous.ID == c.ID
	if !t.holds && (t.erased() || c.Version <= t.version) {
		return t, refusal
	}
	return t, nil
}

// place stores c, which has its position and origin, after a stream's tip.
func (s *Store) place(commits, heads *bolt.Bucket, t tip, c Commit, body []byte) error {
	var previousRows []Row
	if t.version > 0 {
		previousRows = s.index(t.previous.Commit)
	}
	h := head{c.Origin, c.Position, c.Version}
	if c.Tombstone {
		h.origin = 0
	} else if t.version > 1 {
		middle, at := commits.Tx().Bucket(middleBucket), numbers(uint64(t.origin), t.version)
		middle.FillPercent = nearlyOrdered
		if err := middle.Put(at, seal(at, numbers(uint64(t.latest)))); err != nil {
			return err
		}
	}
	key, stream := numbers(uint64(c.Position)), []byte(c.Stream)
	return errors.Join(
		commits.SetSequence(uint64(c.Position)),
		commits.Put(key, encodeRecord(key, c, t.previous.sum, body)),
		heads.Put(stream, h.encode(stream)),
		replaceRows(commits.Tx(), previousRows, s.rowsOf(c)),
		s.noteTypes(commits.Tx(), c),
	)
}

package workflow

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
)

const (
	// longestSleep is between sweeps over all that is due. They bound the harm of a wall clock that jumps.
	longestSleep = time.Minute
	// dueStretch is how many rows one read takes, since a long read may hold up writers.
	dueStretch = 4096
)

// A job is due work on a stream: its tick, with number 0, or one of a run's effects.
type job struct {
	stream string
	number int
}

func (j job) lane() byte { return byte(min(j.number, int(effectLane))) }

func (j job) row(at int64, p party) eventlog.Row {
	key := binary.BigEndian.AppendUint32(dueFrom(j.lane(), at), uint32(j.number))
	return eventlog.Row{View: dueView, Key: append(key, j.stream...), Value: []byte(p.ruleset + "\x00" + p.token)}
}

func dueFrom(lane byte, at int64) []byte {
	return binary.BigEndian.AppendUint64([]byte{lane}, uint64(at))
}

func jobOfRow(key []byte) (j job, at int64) {
	return job{string(key[13:]), int(binary.BigEndian.Uint32(key[9:]))}, int64(binary.BigEndian.Uint64(key[1:]))
}

func partyOfRow(value []byte) party {
	ruleset, token, _ := strings.Cut(string(value), "\x00")
	return party{ruleset, token}
}

// watchClock offers each job of the due view when its time comes, and reconciles the schedules with each catalog.
func (s *scheduler) watchClock() {
	var reconciled *catalog
	for s.scanning.Err() == nil {
		changed := s.engine.CatalogChanged()
		if c := s.engine.catalog.latest.Load(); c != reconciled {
			reconciled = c
			s.changed(catalogStream, party{}, dueNow)
		}
		s.persist(s.working, "find due work", s.scan)
		s.mu.Lock()
		next := time.UnixMilli(s.planned)
		s.mu.Unlock()
		select {
		case <-s.wake:
		case <-changed:
		case <-time.After(time.Until(next)):
		case <-s.scanning.Done():
		}
	}
}

// scan reads only the rows that came due since the last scan, unless it is time for a sweep.
// A row that is committed behind it is told of by [scheduler.changed] or [scheduler.recheck].
func (s *scheduler) scan() error {
	now := time.Now().UnixMilli()
	s.mu.Lock()
	from := s.unread
	if left := s.nextSweep - now; left <= 0 || left > longestSleep.Milliseconds() {
		from, s.nextSweep = 0, now+longestSleep.Milliseconds()
	}
	s.unread, s.planned = now+1, s.nextSweep
	s.mu.Unlock()
	for lane := range s.lanes {
		for key := dueFrom(byte(lane), from); key != nil; {
			var err error
			if key, err = s.scanStretch(key, now); err != nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.unread = min(s.unread, from)
				return err
			}
		}
	}
	return nil
}

// scanStretch returns the key at which the next stretch of the lane begins, or nil.
func (s *scheduler) scanStretch(from []byte, now int64) (next []byte, err error) {
	err = s.engine.journal.View(onLease(s.working), dueView, func(rows eventlog.Cursor) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		k, v := rows.Seek(from)
		for read := 0; k != nil && k[0] == from[0]; k, v = rows.Next() {
			j, at := jobOfRow(k)
			if at > now {
				s.planned = min(s.planned, at)
				break
			}
			if read++; read > dueStretch {
				next = bytes.Clone(k)
				break
			}
			s.offer(j, partyOfRow(v))
		}
		return nil
	})
	return next, err
}

// recheck expects those of the rows that the due view still has.
func (s *scheduler) recheck(told []eventlog.Row) error {
	return s.engine.journal.View(onLease(s.working), dueView, func(rows eventlog.Cursor) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, row := range told {
			if k, v := rows.Seek(row.Key); bytes.Equal(k, row.Key) {
				j, at := jobOfRow(k)
				s.expect(j, partyOfRow(v), at)
			}
		}
		return nil
	})
}

// expect offers a job now, or makes sure that a scan finds it in time. The caller holds the lock.
func (s *scheduler) expect(j job, p party, at int64) {
	if at <= time.Now().UnixMilli() {
		s.offer(j, p)
		return
	}
	s.unread = min(s.unread, at) // the clock may have been set back
	if at < s.planned {
		s.planned = at
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

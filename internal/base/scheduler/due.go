package scheduler

import (
	"bytes"
	"context"
	"encoding/binary"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
)

const (
	// longestSleep is between sweeps over all that is due. They bound the harm of a wall clock that jumps.
	longestSleep = time.Minute
	// dueStretch is how many rows one read takes, since a long read may hold up writers.
	dueStretch = 4096
)

// A Job is due work on a stream: its tick, with number 0, or one of a run's effects.
type Job struct {
	Stream string
	Number int
}

func (j Job) lane() byte { return byte(min(j.Number, int(effectLane))) }

// Row lists the job in the due view, for a time in Unix milliseconds.
func (j Job) Row(at int64, p Party) eventlog.Row {
	key := binary.BigEndian.AppendUint32(dueFrom(j.lane(), at), uint32(j.Number))
	return eventlog.Row{View: DueView, Key: append(key, j.Stream...), Value: []byte(p.Ruleset + "\x00" + p.Token)}
}

func dueFrom(lane byte, at int64) []byte {
	return binary.BigEndian.AppendUint64([]byte{lane}, uint64(at))
}

func jobOfRow(key []byte) (j Job, at int64) {
	return Job{string(key[13:]), int(binary.BigEndian.Uint32(key[9:]))}, int64(binary.BigEndian.Uint64(key[1:]))
}

func partyOfRow(value []byte) Party {
	ruleset, token, _ := strings.Cut(string(value), "\x00")
	return Party{ruleset, token}
}

// watchClock offers each job of the due view when its time comes.
func (s *Scheduler) watchClock() {
	for s.Open.Err() == nil {
		s.Persist(s.Working, "find due work", s.scan)
		s.mu.Lock()
		next := time.UnixMilli(s.planned)
		s.mu.Unlock()
		select {
		case <-s.wake:
		case <-time.After(time.Until(next)):
		case <-s.Open.Done():
		}
	}
}

// scan reads only the rows that came due since the last scan, unless it is time for a sweep.
// A row that is committed behind it is told of by [scheduler.changed] or [scheduler.recheck].
func (s *Scheduler) scan() error {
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
func (s *Scheduler) scanStretch(from []byte, now int64) (next []byte, err error) {
	err = s.Journal.View(host.OnLease(s.Working), DueView, func(rows eventlog.Cursor) error {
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
func (s *Scheduler) recheck(told []eventlog.Row) error {
	return s.Journal.View(host.OnLease(s.Working), DueView, func(rows eventlog.Cursor) error {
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
func (s *Scheduler) expect(j Job, p Party, at int64) {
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

// DueView holds a lane, a time, a job's number and its stream.
const DueView = "due"

// Lag is how late the most overdue timer is.
func (s *Scheduler) Lag(ctx context.Context) (lag time.Duration, _ error) {
	err := s.Journal.View(ctx, DueView, func(rows eventlog.Cursor) error {
		if k, _ := rows.Seek([]byte{tickLane}); k != nil && k[0] == tickLane {
			_, at := jobOfRow(k)
			lag = max(0, time.Since(time.UnixMilli(at)))
		}
		return nil
	})
	return lag, err
}

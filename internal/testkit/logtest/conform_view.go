package logtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/fermata/fermata/eventlog"
)

// rowPerWord gives each WORD or WORD=VALUE of a summary the row WORD/STREAM, which lasts if WORD starts with "!".
func rowPerWord(c eventlog.Commit) (rows []eventlog.Row) {
	for field := range strings.FieldsSeq(string(c.Summary)) {
		word, value, _ := strings.Cut(field, "=")
		rows = append(rows, eventlog.Row{View: "words", Key: []byte(word + "/" + c.Stream), Value: []byte(value), Lasting: strings.HasPrefix(word, "!")})
	}
	return rows
}

func (s subject) view(name string, read func(eventlog.Cursor)) {
	s.Helper()
	_, err := s.log.Sync(s.ctx)
	s.expect(err, nil)
	s.expect(s.log.View(s.ctx, name, func(c eventlog.Cursor) error { read(c); return nil }), nil)
}

func showRow(k, v []byte) string { return string(k) + string(v) }

func (s subject) walksBothWays() {
	isEmpty := func(c eventlog.Cursor) {
		s.equal(showRow(c.Seek(nil))+showRow(c.Next())+showRow(c.SeekBefore([]byte("z")))+showRow(c.Prev()), "")
	}
	s.view("words", isEmpty)
	s.append(newCommit("s", 1, "b=1 d f=3"))
	s.view("other", isEmpty)
	s.view("words", func(c eventlog.Cursor) {
		s.equal(showRow(c.Seek(nil)), "b/s1")
		s.equal(showRow(c.Prev()), "")
		s.equal(showRow(c.Next()), "b/s1")
		s.equal(showRow(c.Seek([]byte("c"))), "d/s")
		s.equal(showRow(c.Next()), "f/s3")
		s.equal(showRow(c.Next()), "")
		s.equal(showRow(c.Next()), "")
		s.equal(showRow(c.Prev()), "f/s3")
		s.equal(showRow(c.SeekBefore([]byte("d/s"))), "b/s1")
		s.equal(showRow(c.SeekBefore([]byte("b/s"))), "")
		s.equal(showRow(c.SeekBefore([]byte("z"))), "f/s3")
		s.equal(showRow(c.Seek([]byte("z"))), "")
	})
	s.append(newCommit("s", 2, ""))
	s.view("words", isEmpty)
	own := errors.New("the reader's own")
	s.expect(s.log.View(s.ctx, "words", func(eventlog.Cursor) error { return own }), own)
}

func (s subject) keepsLastingRows() {
	for i, summary := range []string{"!a=1 x", "y", "!b=2 z", "z=3"} {
		s.append(newCommit("s", uint64(i+1), summary))
	}
	var rows []string
	s.view("words", func(c eventlog.Cursor) {
		for k, v := c.Seek(nil); k != nil; k, v = c.Next() {
			rows = append(rows, showRow(k, v))
		}
	})
	s.equal(rows, []string{"!a/s1", "!b/s2", "z/s3"})
}

func (s subject) viewsEqualReplay() {
	var writers sync.WaitGroup
	for stream := range uint64(100) {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(stream, 0))
			for version := range 1 + random.Uint64N(8) {
				var summary []string
				for _, word := range random.Perm(6)[:random.IntN(6)] {
					summary = append(summary, fmt.Sprintf("%d=%0100d", word, random.IntN(2)))
				}
				if err := Append(s.ctx, s.log, newCommit(fmt.Sprintf("%03d", stream), version+1, strings.Join(summary, " "))); err != nil {
					s.Error(err)
				}
			}
		})
	}
	writers.Wait()

	latest := map[string]eventlog.Commit{}
	for _, c := range s.followAll(100) {
		latest[c.Stream] = c
	}
	var want, forwards, backwards []string
	for _, c := range latest {
		for _, row := range rowPerWord(c) {
			want = append(want, showRow(row.Key, row.Value))
		}
	}
	slices.Sort(want)
	s.view("words", func(c eventlog.Cursor) {
		for k, v := c.Seek(nil); k != nil; k, v = c.Next() {
			forwards = append(forwards, showRow(k, v))
		}
		for k, v := c.Prev(); k != nil; k, v = c.Prev() {
			backwards = append(backwards, showRow(k, v))
		}
	})
	slices.Reverse(backwards)
	s.equal(forwards, want)
	s.equal(backwards, want)
}

package logtest

import "github.com/fermata/fermata/eventlog"

func newTombstone(stream string, version uint64) eventlog.Commit {
	c := newCommit(stream, version, "")
	c.Tombstone = true
	return c
}

func (s subject) erases() {
	const versions = 4
	streams := []string{"a", "kept", "b", "c"}
	for version := range uint64(versions) {
		for _, stream := range streams {
			s.append(newCommit(stream, version+1, "word"))
		}
	}
	full := newTombstone("a", versions+1)
	full.Summary = []byte("word")
	if s.log.Append(s.ctx, full) == nil || s.log.Append(s.ctx, newTombstone("new", 1)) == nil {
		s.Error("a tombstone with content, or with nothing to erase, was taken")
	}
	s.expect(Append(s.ctx, s.log, newTombstone("a", versions)), eventlog.ErrConflict)

	want := s.load("kept")
	for _, stream := range []string{"a", "b", "c"} { // the last one's gaps join those on both sides
		before, tombstone := s.load(stream), newTombstone(stream, versions+1)
		s.append(tombstone)
		s.append(tombstone)
		all := s.followAll(3)
		got := all[len(all)-1]
		tombstone.Time, tombstone.Summary, tombstone.Position, tombstone.Origin = got.Time, nil, got.Position, before[0].Position
		for _, c := range before {
			tombstone.Erased = append(tombstone.Erased, c.Position)
		}
		want = append(want, tombstone)
		for _, c := range []eventlog.Commit{before[0], newCommit(stream, 1, ""), newCommit(stream, versions+2, ""), newTombstone(stream, versions+1)} {
			s.expect(Append(s.ctx, s.log, c), eventlog.ErrErased)
		}
		for _, after := range []uint64{0, versions, versions + 1} {
			_, err := s.log.Load(s.ctx, stream, after, 10)
			s.expect(err, eventlog.ErrErased)
		}
	}
	s.equal(s.followAll(1), want)
	s.view("words", func(c eventlog.Cursor) { s.equal(showRow(c.Seek(nil))+showRow(c.Next()), "word/kept") })
}

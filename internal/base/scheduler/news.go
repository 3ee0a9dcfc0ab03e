package scheduler

import (
	"time"

	"github.com/fermata/fermata/eventlog"
)

// headStart is how long a node leaves new work to the one that committed it.
const headStart = 200 * time.Millisecond

// News returns where to send the rows of other nodes' commits. The caller closes it.
func (s *Scheduler) News() chan<- DueNews {
	news := make(chan DueNews, 4096)
	s.Go(func() { s.takeUp(news) })
	return news
}

// DueNews is rows of the due view, and when they were heard of.
type DueNews struct {
	Rows []eventlog.Row
	At   time.Time
}

// takeUp expects the jobs that are still to be done after their head start.
func (s *Scheduler) takeUp(news <-chan DueNews) {
	for n := range news {
		s.pause(time.Until(n.At.Add(headStart)))
		s.Persist(s.Working, "find due work", func() error { return s.recheck(n.Rows) })
	}
}

package run

import "github.com/fermata/fermata/workflow/fault"

// Limits on all that a run has stored.
const (
	MaxStoredBytes = 64 << 20
	MaxEvents      = 250_000
)

// Stored is the size of a run's history.
type Stored struct{ Events, Bytes int }

func (s Stored) full() bool { return s.Events >= MaxEvents || s.Bytes >= MaxStoredBytes }

// nearlyFull keeps the last quarter for the run's own steps, so that nobody outside can make it fail.
func (s Stored) nearlyFull() bool { return s.Events >= MaxEvents/4*3 || s.Bytes >= MaxStoredBytes/4*3 }

func tooLong() *Failure {
	return fatal(codeLimit, "a run stores at most %d events and %d MiB", MaxEvents, MaxStoredBytes>>20)
}

// needRoom refuses what is added to a run from outside.
func (d *decision) needRoom(what string) error {
	if !d.env.Stored.nearlyFull() {
		return nil
	}
	return fault.New(fault.TooLarge, "the run's history has no room for another %s", what).WithHint("Start another run.")
}

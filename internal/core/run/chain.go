package run

// maxHops is how many runs may start one another through triggers.
const maxHops = 16

// limitHops fails a run before its first rule, so that the end of a loop shows among the runs.
func (d *decision) limitHops() {
	if d.Hops >= maxHops {
		tooLong := failf(codeLimit, "a chain of runs that start one another through triggers ends at %d; "+
			"look for a rule set that sets off its own trigger, perhaps through others", maxHops)
		d.emit(&Failed{Error: d.failure(tooLong, nil), Position: d.stop()})
	}
}

// Package run is the pure state machine of a run. [Decide] turns a command into
// events, and [State.Apply] turns events into state. Neither reads a clock, a
// disk or the network: all that they need arrives in an [Env].
//
// Events record outcomes, so rebuilding a state evaluates no rule and repeats no
// effect. A nested rule set is a [Frame] on the same run's stack, and a frame's
// place is a path into its rule set, so a run can stop anywhere and go on later
// from nothing but its events.
//
// The package serves the engine and dry runs. The events' JSON is a stored
// format, but the Go names here are not part of Fermata's stable API.
package run

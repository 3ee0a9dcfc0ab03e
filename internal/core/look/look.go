// Package look names the tones and icons that actions and events choose from. A surface decides how to draw them.
package look

// A Tone says how good or urgent something is.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Info    Tone = "info"
	Success Tone = "success"
	Warning Tone = "warning"
	Danger  Tone = "danger"
)

// An Icon is a small picture. The zero Icon leaves the choice to the surface.
type Icon int

// The icons.
const (
	Alert Icon = iota + 1
	Branch
	Check
	Clock
	Cross
	Equals
	Fermata
	File
	Forward
	Grid
	Inbox
	Lock
	Loop
	Mail
	Pause
	Person
	Play
	Plus
	Sliders
	Stop
)

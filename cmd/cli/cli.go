// Package cli gives a Go program Fermata's whole command line, with actions of its own added.
// The server performs them, and check, test, eval and the other commands know them.
package cli

import (
	"os"

	"github.com/fermata/fermata/internal/command"
	"github.com/fermata/fermata/workflow/effect"
)

// Options describe a program. The zero value is the fermata command itself.
type Options struct {
	// Actions are added to the built-in ones; see [effect.New]. A name has up to 33 of a-z, 0-9 and _, with a
	// letter first. If one is malformed or already taken, Run says so and runs no command.
	Actions []effect.Action
	// Args are the command and its arguments. If nil, they are the process's.
	Args []string
}

// Run runs one command, and returns the code for [os.Exit]: 0 for success, 1 for a failure, 2 for wrong usage.
//
// It acts for the whole process: it uses the standard streams and the environment, ends the
// command at SIGINT or SIGTERM, and tunes the garbage collector unless GOGC is set.
func Run(o Options) int {
	if o.Args == nil {
		o.Args = os.Args[1:]
	}
	return command.Run(o.Args, o.Actions)
}

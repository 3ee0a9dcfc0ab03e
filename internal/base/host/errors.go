package host

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/fermata/fermata/workflow/fault"
)

// WithoutPanic keeps one run's bug from ending the server at every start.
func WithoutPanic(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}

// FirstLine is the first line of an error's text.
func FirstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// CauseOf gives what an operator needs to see of an error, which callers are not shown.
func CauseOf(err error) error { return cmp.Or(fault.From(err).Unwrap(), err) }

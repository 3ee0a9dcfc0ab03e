// Package quorum names the ways in which a form for several people ends.
package quorum

import "errors"

// Each is the cause of a used_up refusal, for a page to word.
var (
	ErrMet      = errors.New("this form has all the answers that it needs")
	ErrVetoed   = errors.New("this form was closed by a veto")
	ErrOwnVeto  = errors.New("this form was closed by your veto")
	ErrWithheld = errors.New("only those who were asked learn how this form was closed")
)

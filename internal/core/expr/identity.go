package expr

import (
	"context"
	"errors"
	"strings"
)

// An absence is the error of reading a field or an item that is not there.
type absence struct{ error }

// Identity gives the text of a template that tells one thing from others. That is ""
// if every hole is null, empty or absent: the text around them is the same for all.
func (t *Template) Identity(ctx context.Context, s Scope) (string, error) {
	blank := len(t.holes) > 0
	for i := 0; blank && i < len(t.holes); i++ {
		v, err := t.holes[i].Eval(ctx, s)
		_, absent := errors.AsType[absence](err)
		blank = absent || err == nil && strings.TrimSpace(Text(v)) == ""
	}
	if blank {
		return "", nil
	}
	v, err := t.Eval(ctx, s)
	return Text(v), err
}

package host

import (
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/fault"
)

// ParseDeadline reads a field that holds a time, or a duration counted from a time.
func ParseDeadline(field, text string, from time.Time) (time.Time, error) {
	if duration, err := expr.ParseDuration(text); err == nil {
		return from.Add(duration), nil
	}
	deadline, err := expr.ParseTime(text)
	if err != nil {
		return deadline, fault.From(forms.Errors{field: "must be a duration such as 48h, or a date such as 2027-01-31"})
	}
	return deadline, nil
}

package run

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
)

// These evaluate an action's setting, which may be a hole. A nil template gives the zero value.

func (d *decision) count(name string, t *expr.Template) (int, error) {
	if t == nil {
		return 0, nil
	}
	value, err := d.public(name, t)
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(expr.Text(value))
	if err != nil || n < 1 {
		return 0, failf(codeInvalidValue, "%s must be a whole number of at least 1", name)
	}
	return n, nil
}

func (d *decision) flag(name string, t *expr.Template) (bool, error) {
	v, err := d.value(t)
	flag, ok := v.Value.(bool)
	if err == nil && !ok {
		err = failf(codeInvalidValue, "%s must be true or false, not %s", name, expr.TypeName(v.Value))
	}
	return flag, err
}

func (d *decision) duration(name string, t *expr.Template, least time.Duration) (time.Duration, error) {
	if t == nil {
		return 0, nil
	}
	value, err := d.public(name, t)
	if err != nil {
		return 0, err
	}
	duration, err := expr.ParseDuration(expr.Text(value))
	if err != nil {
		return 0, failf(codeInvalidValue, "%s: %v", name, err)
	}
	if duration < least {
		return 0, failf(codeInvalidValue, "%s must be at least %s", name, expr.FormatDuration(least))
	}
	return duration, nil
}

// maxPeople keeps the rows of a form's inboxes within one commit.
const maxPeople = 200

// people reads one entry or a list, where a hole may itself give a list. Nulls and blanks are skipped.
func (d *decision) people(name string, t *expr.Template) ([]string, error) {
	if t == nil {
		return nil, nil
	}
	value, err := d.public(name, t)
	if err != nil {
		return nil, err
	}
	var people []string
	for queue := []any{value}; len(queue) > 0; queue = queue[1:] {
		if list, ok := queue[0].([]any); ok {
			queue = append(queue, list...)
			continue
		}
		text := expr.Text(queue[0])
		if strings.TrimSpace(text) == "" {
			continue
		}
		person, err := access.ParseAssignee(text)
		switch {
		case err != nil:
			return nil, failf(codeInvalidValue, "%s: %v", name, err)
		case slices.Contains(people, person):
		case len(people) == maxPeople:
			return nil, failf(codeLimit, "%s has more than %d entries; use a role", name, maxPeople)
		default:
			people = append(people, person)
		}
	}
	return people, nil
}

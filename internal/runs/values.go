package runs

import (
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/fault"
)

// ownValues turns what a caller gave into values that it can no longer change.
func ownValues(given map[string]any) (map[string]any, error) {
	normal, err := expr.Normalize(given)
	if err != nil {
		wrong := forms.Errors{}
		for name, value := range given {
			if _, err := expr.Normalize(value); err != nil {
				wrong[name] = "cannot be stored: " + err.Error()
			}
		}
		if len(wrong) > 0 {
			return nil, fault.From(wrong)
		}
		return nil, fault.New(fault.InvalidValues, "%v", err)
	}
	values, _ := normal.(map[string]any)
	if values == nil {
		return map[string]any{}, nil
	}
	return copyValues(values), nil
}

// copyValues keeps a caller from changing a run's state through what it is given.
func copyValues(values map[string]any) map[string]any {
	if values == nil {
		return nil
	}
	return mapLeaves(values, func(leaf any) any { return leaf }).(map[string]any)
}

// mapLeaves copies a value, with what f gives for each key and for each part that is no list or map.
func mapLeaves(value any, f func(any) any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = mapLeaves(item, f)
		}
		return list
	case map[string]any:
		members := make(map[string]any, len(v))
		for key, item := range v {
			members[f(key).(string)] = mapLeaves(item, f)
		}
		return members
	}
	return f(value)
}

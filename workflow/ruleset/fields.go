package ruleset

import (
	"regexp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// A field's name is also part of a path such as items.0.qty, and _ starts a page's own inputs.
var fieldName = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)

var (
	inputFields = fieldMap(false, func(p *parser, k *document.Node, f *forms.Field) {
		if p.set.input[f.Name] = f; f.Required && f.Default == nil {
			p.set.neededInputs = append(p.set.neededInputs, f.Name)
		}
		if d := p.declare(contextKey.read(p, k)); len(f.Fields) > 0 {
			d.holds(f.Fields.Names())
		} else {
			d.open = true
		}
	})

	outputFields = fieldMap(false, func(p *parser, k *document.Node, _ *forms.Field) { p.declare(contextKey.read(p, k)) })

	argumentFields = fieldMap(false, func(p *parser, k *document.Node, _ *forms.Field) { p.checkName(k) })

	formFields = shape[forms.Fields]{refer("form_fields"), func(p *parser, n *document.Node) forms.Fields {
		p.form = formLocal(n.Names())
		return fieldMap(true, checkFieldName).read(p, n)
	}}

	fieldType = convert(
		choice("string", "text", "number", "integer", "boolean", "date", "datetime", "email", "url", "file", "list", "object"),
		func(name string) forms.Type { return forms.Type(name) })
)

func formLocal(fields []string) local { return local{"form", append([]string{}, fields...)} }

func checkFieldName(p *parser, k *document.Node, _ *forms.Field) {
	if !fieldName.MatchString(k.Text) {
		p.errorf(k, "%q cannot be a field's name: use letters, digits, _ and -, with a letter or digit first", suggest.Shorten(k.Text))
	}
}

// fieldMap reads fields by name, and hands each to named.
func fieldMap(inForm bool, named func(*parser, *document.Node, *forms.Field)) shape[forms.Fields] {
	return shape[forms.Fields]{refer(fieldDefinition(inForm) + "s"), func(p *parser, n *document.Node) (fields forms.Fields) {
		p.isMap(n, p.setting)
		for i, k := range n.Keys {
			f := field(k.Text, inForm).read(p, n.Items[i])
			named(p, k, f)
			fields = append(fields, f)
		}
		return fields
	}}
}

func fieldDefinition(inForm bool) string {
	if inForm {
		return "form_field"
	}
	return "field"
}

func field(name string, inForm bool) shape[*forms.Field] {
	return shape[*forms.Field]{refer(fieldDefinition(inForm)), func(p *parser, n *document.Node) *forms.Field {
		f := &forms.Field{Name: name, Type: forms.String}
		if n.Kind == document.Scalar && !n.IsNull() {
			p.mismatchOf(n, "a field", "a map such as {type: number}")
			return f
		}
		keys, before := fieldKeys(f, inForm), p.errors
		if !inForm {
			for _, k := range formKeys(f) {
				k.read = func(p *parser, _ *document.Node) {
					p.errorf(n.Key(k.name), "%s is only for the fields of a form", k.name)
				}
				if n.Key(k.name) != nil {
					keys = append(keys, k)
				}
			}
		}
		if keys.read(p, n, "a field") && p.errors == before {
			if err := f.Check(); err != nil {
				p.errorf(n, "%v", err)
			}
		}
		return f
	}}
}

func fieldKeys(f *forms.Field, inForm bool) table {
	bound := anyTemplate.describedAs(either(typed("number"), typed("string")))
	keys := table{
		optional("type", &f.Type, fieldType, "The default is string."),
		optional("items", &f.Items, field("", inForm), "What a list holds."),
		optional("fields", &f.Fields, fieldMap(inForm, checkFieldName), "What an object holds. Without them it is free-form."),
		setting(f, inForm, "label", textTemplate, "A name for people."),
		setting(f, inForm, "description", textTemplate, "Help for people and models."),
		setting(f, inForm, "required", orHole(boolean), "The field cannot be left blank."),
		setting(f, inForm, "default", anyTemplate, "The value of an omitted field."),
		setting(f, inForm, "options", anyTemplate.describedAs(either(listOf(anyTemplate).schema, holeSchema)),
			"The values to choose from."),
		setting(f, inForm, "min", bound, "The least value, length or size."),
		setting(f, inForm, "max", bound, "The greatest value, length or size."),
		setting(f, inForm, "pattern", fieldPattern, "A regular expression that the text must match."),
		setting(f, inForm, "secret", constantOf(boolean), "The value is stored, but masked wherever it is shown."),
	}
	if inForm {
		keys = append(keys, formKeys(f)...)
	}
	return keys
}

func formKeys(f *forms.Field) table {
	overForm := shape[*expr.Expr]{condition.schema, func(p *parser, n *document.Node) *expr.Expr {
		return condition.seeing(adding(p.form)).read(p, n)
	}}
	return table{
		setting(f, true, "value", anyTemplate, "The prefill."),
		setting(f, true, "readonly", orHole(boolean), "The prefill cannot be changed."),
		setting(f, true, "widget", constantOf(choice("buttons")), "Show the options as buttons."),
		optional("show_when", &f.ShowWhen, overForm, "An expression over the context and form.FIELD. A hidden field is null."),
		optional("require_when", &f.RequireWhen, overForm, "An expression over the context and form.FIELD."),
	}
}

func constantOf[V any](s shape[V]) shape[*expr.Template] {
	return convert(s, func(v V) *expr.Template { return expr.Constant(v) })
}

// setting is a row that [forms.Field.Set] takes.
func setting(f *forms.Field, holes bool, name string, s shape[*expr.Template], doc string) key {
	return optional(name, new(*expr.Template), s.check(func(p *parser, n *document.Node, t *expr.Template) {
		if _, constant := t.Constant(); !constant && !holes {
			p.errorf(n, "%s cannot hold a {{ hole }} here: only the fields of a form can", name)
		} else if err := f.Set(name, t); err != nil {
			p.errorf(n, "%v", err)
		}
	}), doc)
}

package derive_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/derive"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Each hunter2 stands where a secret could.
func TestAnalyze(t *testing.T) {
	for _, c := range []struct{ path, source, want string }{
		{"a.json", "{\n\t\"$schema\": \"http:\\/\\/json-schema.org/draft-07/schema\",\n\t\"definitions\": " +
			"{\"Id\": {\"const\": \"hunter2\"}}}", "1 json-schema  []; 3 json-schema Id []"},
		{"api.YML", "openapi: 3.1.0\ncomponents:\n  schemas:\n    Order: {}", "4 openapi Order []"},
		{"package.json", `{"name": "hunter2"}`, ""},
		{
			"a.sql", "CREATE TABLE users (\n  pin text NOT NULL DEFAULT 'hunter2',\n  -- unique\n  CONSTRAINT adult CHECK (age > 17));",
			"1 sql users []; 2 sql pin [NOT NULL]; 4 sql adult [CHECK]",
		},
		{
			"a.proto", "message User {\n  string pin = 1 [(buf.validate.field).string.const = \"hunter2\"];\n}",
			"1 protobuf User []; 2 protobuf pin [string.const]",
		},
		{"a.go", "\tPin string `json:\"pin\" validate:\"required,eq=hunter2\"`\nif err != nil {\n\treturn fmt.Errorf(\"x\")\n}\nif " +
			"pin != \"hunter2\" {\n\treturn errors.New(\"no\")\n}", "1 go-validate Pin [required eq]; 5 guard  []"},
		{
			"a.ts", "import {z} from 'zod'\nconst User = z.object({\n  pin: z.string().min(4).default('a.hunter2('),\n// z.string()",
			"2 zod User [object]; 3 zod pin [string min default]",
		},
		{
			"a.js", "require('joi')\n  pin: Joi.string().valid(`a.hunter2(`)\nif (!pin) throw new Error()\nif (pin) log()\nthrow x",
			"2 joi pin [string valid]; 3 guard  []",
		},
		{"b.ts", "import {string} from 'yup'\n  pin: string().required()", "2 yup pin [required]"},
		{"c.ts", "import 'class-validator'\n  @IsEmail() email: string", "2 class-validator email [IsEmail]"},
		{"a.py", "import pydantic\nclass User(BaseModel):\n    pin: str = Field('hunter2', " +
			"min_length=4)\nif not pin:\n    raise ValueError()", "2 pydantic User []; 3 pydantic pin [min_length]; 4 guard  []"},
		{"b.py", "import marshmallow\n    age = fields.Int(required=True)", "2 marshmallow age [required]"},
		{"c.py", "import django\n    name = models.CharField(max_length=9)", "2 django name [max_length]"},
		{
			"A.java", "import jakarta.validation.*;\n  @NotNull @Pattern(regexp = \"hunter2\") String pin;",
			"2 bean-validation pin [NotNull Pattern]",
		},
		{".env", "PIN=hunter2", "skipped"},
		{"bad.yaml", "a: [hunter2", "skipped"},
		{"wide.go", "i\x00f\x00", "skipped"},
		{"min.js", strings.Repeat("x", 3000), "skipped"},
	} {
		for _, source := range []string{c.source, "\uFEFF" + strings.ReplaceAll(c.source, "\n", "\r\n")} {
			inventory, err := derive.Analyze(t.Context(), []ruleset.File{{Path: c.path, Content: []byte(source)}})
			var got []string
			for _, e := range inventory.Entries {
				got = append(got, fmt.Sprintf("%d %s %s %v", e.Line, e.Kind, e.Name, e.Constraints))
			}
			if inventory.Skipped != nil {
				got = append(got, "skipped")
			}
			if err != nil || strings.Join(got, "; ") != c.want || strings.Contains(fmt.Sprint(inventory), "hunter2") {
				t.Errorf("%s: %v %+v", c.path, err, inventory)
			}
		}
	}
}

func TestAnalyzeIsBounded(t *testing.T) {
	inventory, err := derive.Analyze(t.Context(), []ruleset.File{{Path: "a.sql", Content: []byte(strings.Repeat("a int unique,\n", 2001))}})
	if err != nil || len(inventory.Entries) != 2000 || !inventory.Truncated {
		t.Errorf("%v, %d entries", err, len(inventory.Entries))
	}
	if _, err := derive.Analyze(t.Context(), []ruleset.File{{Content: make([]byte, 9<<20)}}); !fault.Is(err, fault.TooLarge) {
		t.Errorf("got %v", err)
	}
}

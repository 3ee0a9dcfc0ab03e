package forms_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

func post(fs forms.Fields, body string) map[string]any {
	return fs.DropBlankRows(fs.FromPage(must(url.ParseQuery(body))))
}

func TestAnUntickedBoxIsFalseEvenWhenPrefilledTrue(t *testing.T) {
	fs := forms.Fields{{Name: "ok", Type: forms.Boolean, Value: true}}
	accepts(t, fs, post(fs, "_action=submit"), `{"ok":false}`)
	accepts(t, fs, post(fs, "ok=false&ok=on"), `{"ok":true}`)
	accepts(t, fs, nil, `{"ok":true}`)
}

func TestAPrefilledDateRoundTripsInAnyServerZone(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	fs := forms.Fields{{Name: "d", Type: forms.Date, Value: "25 Dec 2026"}, {Name: "t", Type: forms.DateTime, Value: "2026-12-25 00:30"}}
	for _, hours := range []int{-11, 14} {
		time.Local = time.FixedZone("", hours*3600)
		shown := fs.Prefill()
		accepts(t, fs, post(fs, "d="+expr.Text(shown["d"])+"&t="+expr.Text(shown["t"])), `{"d":"2026-12-25","t":"2026-12-25T00:30:00Z"}`)
	}
}

func TestThePageKeepsWhatWasTyped(t *testing.T) {
	fs := forms.Fields{
		{Name: "n", Type: forms.Number}, {Name: "id", Type: forms.Integer, ReadOnly: true, Value: 7},
		{Name: "key", Type: forms.String, Secret: true, Value: "s"}, {Name: "file", Type: forms.File, Value: object(receipt)},
	}
	wantJSON(t, post(fs, "n=1,234&id=8&key=&file="), `{"n":"1,234","id":7,"key":"********","file":`+receipt+`}`)
	accepts(t, fs, post(fs, "n=&key="), `{"n":null,"id":7,"key":"s","file":`+receipt+`}`)
	refuses(t, fs, post(fs, "admin=1"), "admin", "not a known field")
}

func TestRowsFromAPage(t *testing.T) {
	fs := order()
	accepts(t, fs, post(fs, "items.1.qty=5&items.1.sku=Z&items.2.qty=&items.10.qty=7&items.9.qty=6"),
		`{"items":[{"sku":"B","qty":5},{"sku":null,"qty":6},{"sku":null,"qty":7}]}`)
	accepts(t, fs, post(fs, "items.2.qty="), `{"items":null}`)
	for _, path := range []string{"items.999999999.qty", "items.-1.qty", "items.01.qty", "items.0.qty.a"} {
		refuses(t, fs, post(fs, path+"=1"), path, "not a known field")
	}

	fs = forms.Fields{
		{Name: "tags", Type: forms.List, Items: &forms.Field{Type: forms.String}},
		{Name: "address", Type: forms.Object, Fields: forms.Fields{
			{Name: "city", Type: forms.String, Required: true}, {Name: "land", Type: forms.String, Default: "DE"}, {Name: "home", Type: forms.Boolean},
		}},
	}
	accepts(t, fs, post(fs, "tags=a&tags=b&tags.0=+&address.city=&address.land=DE"), `{"tags":["a","b"],"address":null}`)
	refuses(t, fs, post(fs, "address.city=&address.home=on"), "address.city", "is required")
}

func TestACommandLineReadsDescribedFields(t *testing.T) {
	fs := append(order(), &forms.Field{Name: "zip", Type: forms.String}, &forms.Field{Name: "meta", Type: forms.Object})
	var described []map[string]any
	if err := json.Unmarshal(must(json.Marshal(fs.Describe())), &described); err != nil {
		t.Fatal(err)
	}
	wantJSON(t, described[1], `{"name":"zip","type":"string","value":null}`)
	client := forms.ParseDescribed(described)
	wantJSON(t, must(client.FromText(map[string]string{"items.0.qty": "3", "zip": "007", "meta.a.b": "1", "zap": "x"})),
		`{"items":[{"qty":3}],"zip":"007","meta":{"a":{"b":"1"}},"zap":"x"}`)
	wantJSON(t, must(client.FromText(map[string]string{"items": `[{"qty":9007199254740993}]`})), `{"items":[{"qty":9007199254740993}]}`)
	for want, pairs := range map[string]map[string]string{
		"items: must be a list: invalid JSON": {"items": "[1"},
		"items.0: is missing":                 {"items.1.qty": "1"},
		"both whole and in parts":             {"items": "[]", "items.0.qty": "1"},
	} {
		if _, err := client.FromText(pairs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", pairs, err, want)
		}
	}
}

package connect_test

import (
	"encoding/base64"
	"net/url"
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/connect"
)

func TestLinksCarryTheAddressAndTheToken(t *testing.T) {
	e := connect.New("https://example.com/a+b", identity.NewToken{Secret: "s"})
	const rest = `"url": "https://example.com/a+b/mcp", "headers": {"Authorization": "Bearer s"}}`
	cursor, _ := url.Parse(e.CursorLink())
	if config, _ := base64.StdEncoding.DecodeString(cursor.Query().Get("config")); string(config) != "{"+rest {
		t.Errorf("Cursor reads %s", config)
	}
	code, _ := url.Parse(e.VSCodeLink())
	if config, _ := url.PathUnescape(code.RawQuery); config != `{"name": "fermata", "type": "http", `+rest {
		t.Errorf("VS Code reads %s", config)
	}
}

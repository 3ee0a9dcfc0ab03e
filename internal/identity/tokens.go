package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// What a token's stream is named after, and its calls a minute unless it says otherwise.
const (
	TokenKind   = "token"
	defaultRate = 6000
)

// A TokenRequest describes a new connection token.
type TokenRequest struct {
	Name string `json:"name"`
	access.Grant
	// Expires is a duration or a date. Empty means never.
	Expires string `json:"expires,omitempty"`
	// Rate is in calls a minute: 6,000 if nil, and unlimited if 0.
	Rate *int `json:"rate,omitempty"`
	// Owner is the address of the person for whom the token may answer forms.
	Owner string `json:"owner,omitempty"`
	// InURL lets the token stand in the MCP URL's path, where proxies may log it.
	InURL bool `json:"in_url,omitempty"`
	// Elicit puts a pause that allows agents to the MCP client's user, within the call.
	Elicit bool `json:"elicit,omitempty"`
}

// A Token is a connection token, without its secret.
type Token struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	access.Grant
	Rate      int       `json:"rate"`
	Owner     string    `json:"owner,omitempty"`
	InURL     bool      `json:"in_url,omitempty"`
	Elicit    bool      `json:"elicit,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	// Held says that it came back with a restore, and does not work until it is released.
	Held bool `json:"held,omitempty"`
	// LastUsedAt is given only by [Service.Tokens]. After a crash it may be a few minutes early.
	LastUsedAt time.Time `json:"last_used_at,omitzero"`
	// Client is set if the token is an OAuth authorization.
	Client *Client `json:"client,omitempty"`
}

// A NewToken holds a token's secret, which cannot be read again.
type NewToken struct {
	Token
	Secret string `json:"token"`
	// ToolNames are the MCP tools that the token has now.
	ToolNames []string `json:"tool_names"`
	Warnings  []string `json:"warnings,omitempty"`
}

// A TokenPage is part of a list of tokens. The last has no NextCursor.
type TokenPage struct {
	Tokens     []Token `json:"tokens"`
	NextCursor string  `json:"next_cursor,omitempty"`
}

type storedToken struct {
	Token
	// An authorization has OAuth in place of Hash.
	Hash  string        `json:"hash,omitempty"`
	OAuth *oauthSecrets `json:"oauth,omitempty"`
}

func (svc *Service) tokens() journal.Records[storedToken] {
	return journal.Records[storedToken]{Journal: svc.Journal, Kind: TokenKind}
}

// CheckToken returns the token that a request describes, or its wrong fields, and stores nothing.
func (svc *Service) CheckToken(ctx context.Context, p access.Principal, request TokenRequest) (Token, error) {
	if err := permit.Admin(p, "create a token"); err != nil {
		return Token{}, err
	}
	names, err := svc.catalog.ToolNames(ctx)
	if err != nil {
		return Token{}, err
	}
	return request.check(append(names, request.Rulesets...))
}

// CreateToken makes a connection token.
func (svc *Service) CreateToken(ctx context.Context, p access.Principal, request TokenRequest) (NewToken, error) {
	token, err := svc.CheckToken(ctx, p, request)
	if err != nil {
		return NewToken{}, err
	}
	published, err := svc.catalog.PublishedNames(ctx)
	if err != nil {
		return NewToken{}, err
	}
	created := NewToken{Token: token, Secret: newSecret(token.ID), ToolNames: svc.catalog.Tools(token.principal())}
	created.Warnings = token.warnings(published)
	return created, svc.tokens().Put(
		ctx,
		token.ID,
		journal.Change{Type: "token.created", By: p.Actor},
		storedToken{Token: token, Hash: host.DigestOf(created.Secret)},
	)
}

func (r TokenRequest) check(toolNames []string) (t Token, err error) {
	const maxNameBytes = 100
	t = Token{
		ID:        strings.ToLower(rand.Text()[:12]),
		Name:      strings.TrimSpace(r.Name),
		Rate:      defaultRate,
		InURL:     r.InURL,
		Elicit:    r.Elicit,
		CreatedAt: journal.Now(),
	}
	wrong := forms.Errors{}
	if t.Grant, err = r.Clean(toolNames); err != nil {
		wrong, _ = errors.AsType[forms.Errors](err)
	}
	if t.Name == "" || len(t.Name) > maxNameBytes || strings.ContainsFunc(t.Name, unicode.IsControl) {
		wrong["name"] = fmt.Sprintf("must be one line of 1 to %d bytes", maxNameBytes)
	}
	if r.Rate != nil {
		if t.Rate = *r.Rate; t.Rate < 0 {
			wrong["rate"] = "must be 0, for no limit, or more"
		}
	}
	if r.Owner != "" {
		if t.Owner, err = access.ParseEmail(r.Owner); err != nil {
			wrong["owner"] = "must be an e-mail address"
		}
	}
	if r.Expires != "" {
		if t.ExpiresAt, err = host.ParseDeadline("expires", r.Expires, t.CreatedAt); err != nil {
			maps.Copy(wrong, fault.From(err).Fields)
		} else if !t.ExpiresAt.After(t.CreatedAt) {
			wrong["expires"] = "must be in the future"
		}
	}
	if len(wrong) > 0 {
		return t, fault.From(wrong)
	}
	return t, nil
}

// warnings names what is probably a mistake in a new token, given the published rule sets.
func (t Token) warnings(names []string) (warnings []string) {
	for _, name := range t.Rulesets {
		if !slices.Contains(names, name) {
			warnings = append(warnings, fmt.Sprintf("the rule set %q is not published%s", name, suggest.Hint(name, names)))
		}
	}
	if !t.AllRulesets && len(t.Rulesets) == 0 && !t.principal().CanUse("scan_files") {
		warnings = append(warnings, "the token reaches no rule set")
	}
	if len(t.Projects) > 0 && !t.principal().CanUse("get_issues") && !t.principal().CanUse("report_scan") {
		warnings = append(warnings, "the token names projects, but its tools do not include scan")
	}
	return warnings
}

// Tokens lists connection tokens and OAuth authorizations, also those that have expired or been revoked.
func (svc *Service) Tokens(ctx context.Context, p access.Principal, page journal.Page) (result TokenPage, err error) {
	if err := permit.Admin(p, "list tokens"); err != nil {
		return result, err
	}
	result.Tokens, result.NextCursor, err = journal.PageOf(
		ctx,
		svc.tokens(),
		"",
		page,
		func(t *storedToken) (Token, bool) { return t.Token, true },
	)
	for i := 0; i < len(result.Tokens) && err == nil; i++ {
		result.Tokens[i].LastUsedAt, err = svc.lastUse(ctx, result.Tokens[i].ID)
	}
	return result, err
}

// RevokeToken ends a token, and its open streams. Links that it was given keep working.
func (svc *Service) RevokeToken(ctx context.Context, p access.Principal, id string) (Token, error) {
	if err := permit.Admin(p, "revoke a token"); err != nil {
		return Token{}, err
	}
	return svc.revokeToken(ctx, id, p.Actor)
}

// revokeToken returns once no node admits the token.
func (svc *Service) revokeToken(ctx context.Context, id string, by access.Actor) (Token, error) {
	t, err := svc.recordRevocation(ctx, id, by)
	if err != nil {
		return Token{}, err
	}
	return t, svc.OutwaitLeases(ctx)
}

func (svc *Service) recordRevocation(ctx context.Context, id string, by access.Actor) (Token, error) {
	defer svc.tokensChanged.Fire()
	t, err := svc.tokens().Update(ctx, id, journal.Change{Type: "token.revoked", By: by}, func(t *storedToken) (*storedToken, error) {
		if t == nil {
			return nil, fault.New(fault.NotFound, "there is no token with this id")
		}
		if t.RevokedAt.IsZero() {
			t.RevokedAt, t.Held = journal.Now(), false
		}
		return t, nil
	})
	if err != nil {
		return Token{}, err
	}
	svc.limiters.Delete(id)
	return t.Token, nil
}

// Hear is told that another node has changed a token.
func (svc *Service) Hear() { svc.tokensChanged.Fire() }

package ui_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A console is a site with a browser at it.
type console struct {
	site
	tab *browser.Tab
}

// openConsole is signed in as an administrator.
func openConsole(t *testing.T) console {
	c := console{serve(t), chromium.NewTab(t)}
	c.signInAsAdmin()
	c.tab.SetScreen(1280, 800, "light")
	return c
}

func (c console) visit(path string) int { return c.tab.Visit(c.engine.BaseURL() + path) }

// inspect is [look] for a page that must show the fragments.
func (c console) inspect(name string, fragments ...string) {
	c.t.Helper()
	wantText(c.t, c.tab.Text(), fragments...)
	look(c.t, c.tab, name)
}

func (s site) with(source string) site {
	must(s.engine.Catalog.Publish(s.t.Context(), access.Operator(), ruleset.File{Path: "more.yaml", Content: []byte(source)}))
	return s
}

func (s site) fetch(path string, header ...string) page {
	return s.send(http.MethodGet, s.engine.BaseURL()+path, nil, header...)
}

func (c console) await(selector string) {
	browser.Run(c.tab, chromedp.WaitVisible(chromedp.CSS(selector)))
}

// agree opens a confirmation, types into it if there is text, and confirms.
func (c console) agree(id, text string) int {
	c.tab.Click("[popovertarget=" + id + "]")
	if text != "" {
		c.tab.Type("#"+id+" .input", text)
	}
	return c.tab.Press("#" + id + " .primary")
}

// fill replaces what an input holds.
func (c console) fill(selector, text string) {
	evaluate[bool](c.tab, `(input => {
		input.value = `+strconv.Quote(text)+`;
		return input.dispatchEvent(new Event("input", {bubbles: true}));
	})(document.querySelector(`+strconv.Quote(selector)+`))`)
}

package markdown

import (
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// safeNodes renders the nodes that could load or run something.
// Its writes go unchecked because the writer keeps its first error for Render.
type safeNodes struct{}

func (safeNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, renderLink)
	r.Register(ast.KindAutoLink, renderAutoLink)
	r.Register(ast.KindImage, renderChildren)
	r.Register(ast.KindRawHTML, renderRawHTML)
	r.Register(ast.KindHTMLBlock, renderHTMLBlock)
}

// anchor gives the tags around a link's text, which are empty if it may not be followed.
func anchor(node ast.Node, destination, title string) (opening, closing string) {
	target, ok := node.OwnerDocument().Meta()[holesKey].(holes).fillURL(destination)
	if !ok {
		return "", ""
	}
	opening = `<a href="` + html.EscapeString(string(util.URLEscape([]byte(target), false))) + `"`
	if title != "" {
		opening += ` title="` + html.EscapeString(title) + `"`
	}
	return opening + ` rel="noreferrer">`, "</a>"
}

func unescape(text []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(text))))
}

func renderLink(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	link := node.(*ast.Link)
	tag, closing := anchor(node, unescape(link.Destination), unescape(link.Title))
	if !entering {
		tag = closing
	}
	_, _ = w.WriteString(tag)
	return ast.WalkContinue, nil
}

func renderAutoLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if link := node.(*ast.AutoLink); entering {
		destination := string(link.URL(source))
		if link.AutoLinkType == ast.AutoLinkEmail {
			destination = "mailto:" + destination
		}
		opening, closing := anchor(node, destination, "")
		_, _ = w.WriteString(opening + html.EscapeString(string(link.Label(source))) + closing)
	}
	return ast.WalkContinue, nil
}

func renderChildren(util.BufWriter, []byte, ast.Node, bool) (ast.WalkStatus, error) {
	return ast.WalkContinue, nil
}

func renderRawHTML(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if entering {
		_, _ = w.Write(util.EscapeHTML(node.(*ast.RawHTML).Segments.Value(source)))
	}
	return ast.WalkContinue, nil
}

func renderHTMLBlock(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if block := node.(*ast.HTMLBlock); entering {
		text := string(block.Lines().Value(source))
		if block.HasClosure() {
			text += string(block.ClosureLine.Value(source))
		}
		_, _ = w.WriteString("<p>" + html.EscapeString(strings.TrimSpace(text)) + "</p>\n")
	}
	return ast.WalkContinue, nil
}

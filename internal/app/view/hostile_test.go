package view

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/progress"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 漢 \\ \ufffd": "plain é 漢 \\ \ufffd", "a\nb\t\x1b[0m\x7f": `a\nb\t\x1b[0m\x7f`,
		"\u202e\u200b\u2028\u0085\u3164": `\u202e\u200b\u2028\u0085\u3164`, "\x9b": `\x9b`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestControlsStayText(t *testing.T) {
	p, outputs := hostilePlan(), map[string]string{}
	for _, format := range []string{"text", "json", "markdown", "html"} {
		var drift strings.Builder
		must(t, Drift(&drift, p, format, Options{}))
		outputs[format], outputs["drift "+format] = shown(t, p, format), drift.String()
	}
	for _, format := range []string{"text", "dot", "mermaid", "svg"} {
		outputs["graph "+format] = drawn(t, hostile, p.Stacks[0].Graph, format)
	}
	var table, events strings.Builder
	_ = Table(&table, []string{hostile}, [][]string{{hostile, hostile}}, Style{})
	display := newProgress(&events, false, Style{Width: 4000}, time.Now)
	for kind := range progress.Message + 1 {
		display.Event(progress.Event{Kind: kind, Stack: hostile, Address: hostile, Action: "wait", Text: hostile})
		outputs["frames"] += strings.Join(display.frame(), "\n")
	}
	outputs["table"], outputs["progress"] = table.String(), events.String()
	screen := newReviewScreen(report.Of(p), Style{})
	for i := range screen.pages {
		screen.choose(i)
		outputs["review"] += screen.draw() + strings.Join(screen.lines, "\n")
	}
	for name, text := range outputs {
		t.Run(name, func(t *testing.T) {
			contains(t, text, "EVIL")
			lacks(t, text, "\x1b", "\a", "\r", "\u202e", "\u2066", "\u200b", "\u0085")
			// Only a page has a frame around a message's lines, so that they cannot pass for its own.
			if !strings.HasSuffix(name, "html") {
				lacks(t, text, "\n# head")
			}
			if !utf8.ValidString(text) {
				t.Error("invalid UTF-8")
			}
		})
	}
}

func TestMarkupStaysTextInMarkdown(t *testing.T) {
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	must(t, github.Convert([]byte(shown(t, hostilePlan(), "markdown")), &page))
	root, err := html.Parse(&page)
	must(t, err)
	ours := strings.Fields("html head body h3 h4 p strong b br blockquote pre code table thead tbody tr th td details summary")
	// GitHub links, or otherwise changes, these in any text outside code.
	live := regexp.MustCompile("[@#$<`*|]|://|www\\.|:smile:")
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && !slices.Contains(ours, node.Data) {
			t.Errorf("the text made a <%s>", node.Data)
		}
		if node.Type == html.TextNode && node.Parent.Data != "code" && live.MatchString(node.Data) {
			t.Errorf("outside code: %s", node.Data)
		}
	}
}

func TestMarkupStaysTextInPictures(t *testing.T) {
	g := hostilePlan().Stacks[0].Graph
	decoder := xml.NewDecoder(strings.NewReader(drawn(t, hostile, g, "svg")))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		if start, ok := token.(xml.StartElement); ok && !slices.Contains(strings.Fields("svg style g rect text title path"), start.Name.Local) {
			t.Errorf("the text made a <%s>", start.Name.Local)
		}
	}
	quoted := regexp.MustCompile(`"(\\.|[^"\\\n])*"`)
	lacks(t, quoted.ReplaceAllString(drawn(t, hostile, g, "dot"), ""), "EVIL", "script", "init", `"`, `\`)
	mermaid := strings.ReplaceAll(drawn(t, hostile, g, "mermaid"), "<br>", "")
	lacks(t, mermaid, "<", "`", "%%", "@", "$", "**", "&", `\`, "://", "www.", "direction TB")
	lacks(t, quoted.ReplaceAllString(mermaid, ""), `"`)
}

package main

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// hostileText tries to get out of a terminal line, a code fence, a table cell, an attribute and a script.
const hostileText = "\x1b[2J\r\u202e\"'></script></details><marquee onstart=x>|`\n```\n# Forged\n[link](http://example.com)\n::error::"

const hostilePlatform = `name: acme
stages: [dev]
policies:
  - {name: echo, warn: "${true}", message: "${change.address}"}
components:
  app:
    params:
      texts: {type: array}
      fails: {type: boolean, default: false}
    resources:
      items:
        type: platc:Command
        forEach: {text: "${params.texts}"}
        properties:
          create: test "$FAILS" = false || { cat >&2; exit 1; }
          stdin: ${each.text}
          environment: {FAILS: "${params.fails}"}
        wait:
          afterCreate:
            until: [echo, "${each.text}"]
      file:
        type: platc:File
        properties: {path: file.txt, content: "${params.texts[0]}"}
    outputs:
      map: "${ {params.texts[0]: params.texts} }"
`

func (s *sandbox) orderTexts(text string, fails bool) {
	order, err := json.Marshal(map[string]any{"components": []any{map[string]any{"app": map[string]any{"texts": []string{text}, "fails": fails}}}})
	if err != nil {
		s.t.Fatal(err)
	}
	s.write("users/user1.yaml", string(order))
}

func TestHostileTextStaysTextInRealPlans(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	run := func(code int, args ...string) string {
		t.Helper()
		stdout, stderr := s.exits(code, args...)
		both := stdout + stderr
		if at := strings.IndexFunc(both, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }); at >= 0 {
			t.Errorf("platc %q prints %q", args, both[max(0, at-40):min(len(both), at+40)])
		}
		if strings.Contains(both, "\n# Forged") || strings.Contains(both, "\n::error") || !strings.Contains(both, "Forged") {
			t.Errorf("platc %q leaves the text out, or lets it start a line:\n%s", args, both)
		}
		return stdout
	}
	s.write("platform.yaml", hostilePlatform)
	s.orderTexts(hostileText, false)
	run(0, "apply", "user1/dev", "--yes")
	run(0, "output", "user1/dev")
	s.write("file.txt", "drifted"+hostileText)
	s.orderTexts("other"+hostileText, true)
	run(0, "plan", "--refresh", "--out", "plan.json")
	checkPlanSchema(t, run(0, "show", "plan.json", "--format", "json"))
	checkPlanSchema(t, run(0, "drift", "--format", "json"))

	var comment bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := github.Convert([]byte(run(0, "show", "plan.json", "--format", "markdown")), &comment); err != nil {
		t.Fatal(err)
	}
	checkNoElement(t, comment.String(), "marquee", "a", "h1", "script")
	checkNoElement(t, run(0, "show", "plan.json", "--format", "html"), "marquee")
	run(4, "apply", "user1/dev", "--refresh", "--approve", "000000000000")
	run(1, "apply", "user1/dev", "--yes")
}

func checkNoElement(t *testing.T, markup string, names ...string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		forged := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "onstart" })
		if node.Type == html.ElementNode && (forged || slices.Contains(names, node.Data)) {
			t.Errorf("the text made <%s %v>", node.Data, node.Attr)
		}
	}
}

func checkPlanSchema(t *testing.T, text string) {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(repo, "schemas", "plan.json"))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err == nil {
		err = schema.Validate(document)
	}
	if err != nil {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestRealPlansMeetTheSchema(t *testing.T) {
	t.Parallel()
	for example, stacks := range map[string]string{"vm": "*/*", "service-account": "*/*", "shared-cluster": "*/prod"} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.example(example)
			created, _ := s.exits(0, "plan", stacks, "--format", "json")
			checkPlanSchema(t, created)
			s.exits(0, "apply", stacks, "--yes")
			destroyed, _ := s.exits(0, "plan", stacks, "--destroy", "--format", "json")
			checkPlanSchema(t, destroyed)
		})
	}
}

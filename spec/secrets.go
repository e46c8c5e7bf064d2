package spec

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/diag"
)

// maskSecrets hides from Line what the files give for secret params.
// Where it cannot tell which component a param belongs to, any that is named like a secret one counts.
func (p *Platform) maskSecrets(problems diag.List) {
	type param struct{ component, name string }
	secret, defined, names := map[param]bool{}, map[string]bool{}, []string{}
	for _, c := range p.Components {
		defined[c.Name.Text] = true
		for _, version := range c.EveryVersion() {
			for _, declared := range version.Params {
				if declared.Secret {
					secret[param{c.Name.Text, declared.Name.Text}] = true
					names = append(names, declared.Name.Text)
					mask(declared.Schema.Get("default"))
				}
			}
		}
	}
	maskGiven := func(kind Name, params []Field) {
		for _, given := range params {
			if secret[param{kind.Text, given.Text}] || !defined[kind.Text] && slices.Contains(names, given.Text) {
				mask(given.Value)
			}
		}
	}
	for _, order := range p.everyOrder() {
		maskGiven(order.Component, order.Params)
	}
	for _, c := range p.Components {
		for _, version := range c.EveryVersion() {
			for _, include := range version.Includes {
				maskGiven(include.Component, include.Params)
			}
		}
	}
	for _, problem := range problems {
		if f := p.files[problem.At.File]; f != nil && f.masked == nil && problem.Code == codeSyntax {
			f.maskUnread(names)
		}
	}
}

// maskUnread hides the rest of each line after a secret param's name or a call of secret(), in a file that is not YAML.
func (f *file) maskUnread(names []string) {
	starts := []string{`\bsecret\(`}
	for _, name := range names {
		starts = append(starts, `\b`+regexp.QuoteMeta(name)+`["']?: *`)
	}
	pattern := regexp.MustCompile("(?:" + strings.Join(starts, "|") + ")(.*)")
	f.masked = []rune(pattern.ReplaceAllStringFunc(string(f.text), func(match string) string {
		rest := pattern.FindStringSubmatch(match)[1]
		return strings.TrimSuffix(match, rest) + strings.Repeat("*", utf8.RuneCountInString(rest))
	}))
}

// mask leaves a value that is one expression, which says where a secret is kept and not what it is.
func mask(n *Node) {
	if n == nil {
		return
	}
	for _, item := range n.Items {
		mask(item)
	}
	for _, field := range n.Fields {
		mask(field.Value)
	}
	o := n.origin
	if o == nil || strings.HasPrefix(o.text, "${") && strings.Index(o.text, "}") == len(o.text)-1 {
		return
	}
	f := o.file
	if f.masked == nil {
		f.masked = slices.Clone(f.text)
	}
	o.walk(func(_, _, from, to int) {
		for at := from; at < min(to, len(f.masked)); at++ {
			f.masked[at] = '*'
		}
	})
}

package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// checkComparisons warns where a condition compares a name with text that it never has, as in stage == 'production'.
// Such a policy passes every other check, and never fires.
func (k *unit) checkComparisons(condition *source) {
	if condition == nil || k.catalog.spec.Broken {
		return
	}
	for _, c := range condition.Comparisons() {
		if c.Number {
			if slices.Equal(c.Path, []string{"orders", expr.AnyItem, "version"}) {
				k.problems.Add(warning(diag.Errorf(c.At, codeUnmatchedValue, "a version is text, so this never matches")).Helpf("write '%s'", c.Text))
			}
		} else if noun, help := k.unmatched(c.Path, c.Text); noun != "" {
			k.problems.Add(warning(diag.Errorf(c.At, codeUnmatchedValue, "there is no %s %q, so this never matches", noun, c.Text)).Helpf("%s", help))
		}
	}
}

// unmatched gives no noun if the name at the path can have the text.
func (k *unit) unmatched(path []string, text string) (noun, help string) {
	c := k.catalog
	among := func(noun string, known []string) (string, string) {
		if slices.Contains(known, text) {
			return "", ""
		}
		return noun, suggest(text, known, "take it out")
	}
	// Users and their orders come and go, and a policy may well be written first. So only a near miss is a typo.
	near := func(noun string, known []string) (string, string) {
		if _, typo := diag.Closest(text, known); !typo {
			return "", ""
		}
		return among(noun, known)
	}
	switch name := strings.Replace(strings.Join(path, "."), "orders."+expr.AnyItem, "order", 1); {
	case name == "stage":
		return among("stage", sortedKeys(c.stages))
	case name == "user":
		return near("user", c.userNames())
	case name == "change.action" && slices.Contains([]string{"destroy", "remove"}, text):
		return "action", "did you mean `delete`? A destroy deletes each resource"
	case name == "change.action":
		return among("action", []string{"adopt", "create", "delete", "move", "replace", "update"})
	case name == "change.kind" && text == "", name == "change.component" && text == "": // a provider of the platform has these
	case name == "change.kind", name == "resource.kind", name == "order.kind":
		return among("component", sortedKeys(c.definitions))
	case name == "change.component", name == "resource.component", name == "order.name", name == "self.name":
		return near("order", slices.Compact(slices.Sorted(slices.Values(append(sortedKeys(c.orderedNames), sortedKeys(c.definitions)...)))))
	case name == "order.version":
		var versions []string
		for _, d := range c.entries {
			versions = append(versions, cmp.Or(d.Version, words.DefaultVersion))
		}
		return among("version", slices.Compact(slices.Sorted(slices.Values(versions))))
	case name == "change.type", name == "resource.type":
		return c.unmatchedType(text)
	case len(path) == 2 && path[0] == "params":
		if choices := k.def.choices(path[1]); choices != nil {
			return among("`"+path[1]+"`", choices)
		}
	}
	return "", ""
}

// unmatchedType cannot know the types of packages' children, so it goes by the form of a type that the catalog lacks.
func (c *Catalog) unmatchedType(text string) (noun, help string) {
	builtin := []string{shape.ShortToken(shape.CommandToken), shape.ShortToken(shape.FileToken), shape.ShortToken(shape.RandomToken)}
	switch short := shape.ShortToken(text); {
	case short != text:
		return "type", "a policy sees types as a plan shows them: write `" + short + "`"
	case strings.HasPrefix(text, "platc:") && !slices.Contains(builtin, text):
		return "type", suggest(text, builtin, "take it out")
	}
	for _, component := range c.entries {
		for _, r := range component.Resources {
			if declared := shape.ShortToken(r.Type.Text); declared != text && strings.EqualFold(declared, text) {
				return "type", "did you mean `" + declared + "`?"
			}
		}
	}
	if !strings.Contains(text, ":") {
		return "type", "write it with its package, as in aws:s3:Bucket"
	}
	return "", ""
}

// choices are the `enum` of a param, unless it is secret.
func (d *definition) choices(param string) (choices []string) {
	if i := slices.IndexFunc(d.Params, func(p *spec.Param) bool { return p.Name.Text == param && !p.Secret }); i >= 0 {
		for _, choice := range d.Params[i].Schema.Get("enum").Data().Items() {
			choices = append(choices, choice.Text())
		}
	}
	return choices
}

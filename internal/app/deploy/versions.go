package deploy

import (
	"cmp"
	"slices"

	"github.com/platc/platc/internal/model/words"
)

// versionOf is that which a component gets. For one that has left, it is that which it had.
func (p *Proposal) versionOf(name string) string {
	if c := p.component(name); c != nil {
		return c.Version
	}
	return p.recorded(name).Version
}

// versionChange says how a component's version differs from that of the last apply. It is empty if it does not.
func (p *Proposal) versionChange(name string) string {
	c, was := p.component(name), p.recorded(name)
	if c == nil || was.Kind != c.Kind || was.Version == c.Version {
		return ""
	}
	return words.Version(c.Version) + " in place of " + words.Version(was.Version)
}

// withVersions names a new version where a change in the reader follows from its definition, or from a param,
// whose default may have come with it.
func (p *Proposal) withVersions(causes []cause, reader string) (named []cause) {
	for _, found := range causes {
		text := ""
		if found.definition || found.param {
			text = p.versionChange(found.by)
		}
		if text != "" && found.by != reader {
			text = found.by + " gets " + text
		}
		text = cmp.Or(text, p.includedVersionChange(found.node))
		if text != "" && !slices.ContainsFunc(named, func(c cause) bool { return c.text == text }) {
			named = append(named, cause{text: text, by: found.by})
		}
		if text == "" || !found.definition {
			named = append(named, found)
		}
	}
	return named
}

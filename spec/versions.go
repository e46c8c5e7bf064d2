package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/words"
)

// Group names some users.
type Group struct {
	Name  Name
	Users []Name // * matches any run of characters
}

// Rollout says which stacks get which version of a component.
type Rollout struct {
	Component Name
	Rules     []*VersionRule // the first that holds counts
}

// VersionRule gives a version to the stacks for which When holds, or without it to all.
type VersionRule struct {
	Use  Name // its Text is empty for the default version
	When *Node
}

var (
	versionName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)
	userPattern = regexp.MustCompile(`^[a-z*][a-z0-9*-]*$`)
)

// EveryVersion lists the default version, which c must be, and then the others.
func (c *Component) EveryVersion() []*Component { return append([]*Component{c}, c.Versions...) }

// catalog reads the components. One whose name is NAME@V goes under the Versions of NAME.
func (r *reader) catalog(fields []Field) []*Component {
	read := func(f Field) (*Component, *bool) {
		c := r.component(f)
		return c, &c.Broken
	}
	var defaults, others []Field
	for _, f := range fields {
		if strings.Contains(f.Text, "@") {
			others = append(others, f)
		} else {
			defaults = append(defaults, f)
		}
	}
	components := define(r, defaults, "component", read)
	for _, c := range define(r, others, "version", read) {
		c.Name.Text, c.Version, _ = strings.Cut(c.Name.Text, "@")
		i := slices.IndexFunc(components, func(base *Component) bool { return base.Name.Text == c.Name.Text })
		switch {
		case !isVersion(c.Version) || !lowerName.MatchString(c.Name.Text): // reported by checkVersionName
		case i < 0:
			r.report(diag.Errorf(c.Name.At, codeBadName, "there is no component %s for this to be a version of", quote(c.Name.Text)).
				Helpf("name the first or only version %s, without the @", c.Name.Text))
		default:
			components[i].Versions = append(components[i].Versions, c)
		}
	}
	return components
}

func isVersion(text string) bool {
	return versionName.MatchString(text) && text != words.DefaultVersion
}

// checkVersionName checks NAME@V.
func (r *reader) checkVersionName(name Name) {
	component, version, _ := strings.Cut(name.Text, "@")
	if r.checkLowerName(Name{component, name.At}, "component") && !isVersion(version) {
		r.report(diag.Errorf(name.At, codeBadName, "%s is not a valid name for a version", quote(version)).
			Helpf("use lowercase letters, digits, dots and hyphens, as in %s@2; `%s` stands for the one without an @", component, words.DefaultVersion))
	}
}

// unversioned refuses the @V of an ordered component, and gives its name without.
func (r *reader) unversioned(component Name) Name {
	if kind, _, versioned := strings.Cut(component.Text, "@"); versioned && lowerName.MatchString(kind) {
		r.report(diag.Errorf(component.At, codeBadName, "an order cannot choose its version").
			Helpf("write %s; `versions` in platform.yaml says which one a stack gets", quote(kind)))
		component.Text = kind
	}
	return component
}

func (r *reader) group(f Field) *Group {
	g := &Group{Name: f.Name, Users: r.literals(f)}
	for _, user := range g.Users {
		if !userPattern.MatchString(user.Text) {
			r.report(diag.Errorf(user.At, codeBadName, "%s cannot match the name of a user", quote(user.Text)).
				Helpf("a group lists users, not stacks or groups: write each like shop or team-*"))
		}
	}
	return g
}

func (r *reader) rollout(f Field) *Rollout {
	return &Rollout{Component: f.Name, Rules: sound(r, f, r.versionRule)}
}

func (r *reader) versionRule(f Field) *VersionRule {
	o := r.object(f, "a rule of `versions`")
	o.require("use: 2", "use")
	defer o.close()
	rule := &VersionRule{Use: r.literal(o.take("use")), When: r.condition(o.take("when"))}
	if rule.Use.Text == words.DefaultVersion {
		rule.Use.Text = ""
	}
	return rule
}

package spec

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

// organizationName is what Pulumi's CLI takes as the owner of a new stack.
var organizationName = regexp.MustCompile(`^[a-zA-Z0-9][\w-]{1,38}[a-zA-Z0-9]$`)

func (r *reader) organization(f Field) Name {
	name := r.literal(f)
	if name.Text != "" && !organizationName.MatchString(name.Text) {
		r.report(diag.Errorf(name.At, codeBadName, "%s cannot be the name of an organization in Pulumi Cloud", quote(name.Text)).
			Helpf("write it as in app.pulumi.com/NAME: 3 to 40 letters, digits, `-` and `_`, with a letter or digit at each end"))
	}
	return name
}

// Store says where the stacks of a stage are kept. One that is nil, as after it was taken out, has the platform's settings.
// The organization is empty unless the state is in Pulumi Cloud.
func (p *Platform) Store(stage *Stage) (state, organization Name) {
	state, organization = p.State, p.Organization
	if stage != nil {
		state, organization = cmp.Or(stage.State, state), cmp.Or(stage.Organization, organization)
	}
	if !inPulumiCloud(state) {
		return state, Name{}
	}
	return state, organization
}

func inPulumiCloud(state Name) bool {
	return strings.HasPrefix(state.Text, "https://") || strings.HasPrefix(state.Text, "http://")
}

// checkOrganizations warns of state in Pulumi Cloud that has no organization, and refuses one that no stage uses.
func (r *reader) checkOrganizations(p *Platform) {
	// The platform's own is also where stages that were taken out are sought.
	_, fallback := p.Store(nil)
	used, warned := map[Name]bool{{}: true, fallback: true}, map[Name]bool{}
	written := []Name{p.Organization}
	for _, stage := range p.Stages {
		state, organization := p.Store(stage)
		used[organization], written = true, append(written, stage.Organization)
		if inPulumiCloud(state) && organization.Text == "" && !warned[state] {
			d := diag.Errorf(state.At, codeNoOrganization, "stage %s has no `organization`, so people whose default ones differ each get stacks of their own, and create everything again", stage.Name.Text).
				Helpf("add `organization: NAME` beside `state`; for stacks that exist, name the one that has them")
			d.Warning, warned[state] = true, true
			r.report(d)
		}
	}
	for _, organization := range written {
		if !used[organization] {
			r.report(diag.Errorf(organization.At, codeBadValue, "this `organization` does nothing, since no state that it applies to is in Pulumi Cloud").
				Helpf("take it out, or set `state: https://api.pulumi.com`"))
		}
	}
}

package spec

import (
	"cmp"
	"slices"

	"github.com/platc/platc/internal/model/diag"
)

// definition opens the top level of a file, or of its entry in platform.yaml.
func (r *reader) definition(f Field, what, ifEmpty string) *object {
	if f.Value.isNull() {
		if !f.Value.refused {
			r.report(diag.Errorf(f.At, codeEmpty, "%s cannot be empty", what).Helpf("%s", ifEmpty))
		}
		f.Value = nil
	}
	o := r.object(f, what)
	o.topLevel = true
	return o
}

// settings reads platform.yaml, and hands back the components and users that it holds.
func (r *reader) settings(p *Platform, f Field) (components, users []Field) {
	o := r.definition(f, "platform.yaml", "start with `stages: [dev, prod]`")
	o.require("stages: [dev, prod]", "stages")

	// Nothing refers to these, so a mistake in them need not stop the rest from being checked.
	earlier := len(r.problems)
	p.Name = r.literal(o.take("name"))
	p.State = r.literal(o.take("state"))
	p.Organization = r.organization(o.take("organization"))
	p.SecretsProvider = r.literal(o.take("secretsProvider"))
	p.Recipients = r.recipients(o.take("sealing"))
	p.Patches = r.patches(o.take("patches"))
	p.Policies = r.policies(o.take("policies"), true)

	reported := len(r.problems)
	p.Stages = r.stages(o.take("stages"))
	p.Vars = r.named(o.take("vars"), "var")
	p.UserVars = r.literals(o.take("userVars"))
	for _, name := range p.UserVars {
		r.checkName(name, "var")
	}
	p.Lookups = each(r.named(o.take("lookups"), "lookup"), r.lookup)
	p.Providers = each(r.named(o.take("providers"), "provider"), r.provider)
	p.Groups = each(r.named(o.take("groups"), "group"), r.group)
	p.Rollouts = each(r.entries(o.take("versions")), r.rollout)
	p.Orders = r.conditionalOrders(o.take("orders"))
	components, users = r.entries(o.take("components")), r.entries(o.take("users"))
	o.close()

	p.Broken = f.Value.refused || len(p.Stages) == 0 || len(r.problems) > reported ||
		slices.ContainsFunc(f.Value.Fields, func(field Field) bool {
			if field.Text == "components" || field.Text == "users" {
				return field.Value.refused
			}
			return field.Value.flawed
		})
	if !p.Broken && r.problems[earlier:].Err() == nil {
		r.checkOrganizations(p)
	}
	return components, users
}

// stageEntries reads a map of stages, or a list of their names.
func (r *reader) stageEntries(f Field) []Field {
	var fields []Field
	if f.Value != nil && f.Value.Kind == Map {
		fields = f.Value.Fields
	} else {
		for _, item := range items(f) {
			if item.Value.Kind == Map {
				r.wrong(item, "a list of names or a map", "to give a stage settings, write every stage as `name:` without the dash")
			} else if name := r.literal(item); name.Text != "" {
				fields = append(fields, Field{Name: name})
			}
		}
	}
	names := scope{}
	return slices.DeleteFunc(slices.Clone(fields), func(stage Field) bool {
		return !r.checkLowerName(stage.Name, "stage") || !r.declare(names, stage.Name, "stage", "list it once")
	})
}

func (r *reader) stages(f Field) []*Stage {
	reported := len(r.problems)
	stages := each(r.stageEntries(f), r.stage)
	if len(stages) == 0 && f.Value != nil && !f.Value.flawed && len(r.problems) == reported {
		r.report(diag.Errorf(f.At, codeBadValue, "the platform has no stages").Helpf("name at least one, as in `stages: [dev, prod]`"))
	}
	return stages
}

func (r *reader) stage(f Field) *Stage {
	o := r.object(f, "a stage")
	defer o.close()
	return &Stage{
		Name:            f.Name,
		Vars:            r.overrides(o.take("vars")),
		State:           r.literal(o.take("state")),
		Organization:    r.organization(o.take("organization")),
		SecretsProvider: r.literal(o.take("secretsProvider")),
		Recipients:      r.recipients(o.take("sealing")),
	}
}

func (r *reader) provider(f Field) *Provider {
	o := r.object(f, "a provider")
	o.hint = "the provider's own settings go under `config`; "
	defer o.close()
	p := &Provider{
		Name:        f.Name,
		Package:     cmp.Or(r.literal(o.take("package")), f.Name),
		Version:     r.literal(o.take("version")),
		Terraform:   r.literal(o.take("terraform")),
		Config:      r.data(o.take("config")),
		Credentials: r.data(o.take("credentials")),
	}
	p.Plugin = r.plugin(o, p)
	return p
}

// sound reads the items of a list and leaves out those with mistakes, since their types have no Broken field to say so.
func sound[T any](r *reader, f Field, read func(Field) T) []T {
	var out []T
	for _, item := range items(f) {
		reported := len(r.problems)
		if got := read(item); len(r.problems) == reported && !item.Value.flawed {
			out = append(out, got)
		}
	}
	return out
}

func (r *reader) patches(f Field) []*Patch { return sound(r, f, r.patch) }

func (r *reader) patch(f Field) *Patch {
	o := r.object(f, "a patch")
	o.require(`match: {type: "*"}`, "match")
	o.require("set: {tags.owner: ops}", "set", "ignoreChanges", "replaceOnChanges", "protect", "retainOnDelete", "deleteBeforeReplace", "timeouts")
	defer o.close()
	matched := o.take("match")
	if matched.Value != nil && matched.Value.isNull() {
		r.wrong(matched, "a map", `to match every resource, write match: {type: "*"}`)
	}
	match := r.object(matched, "`match`")
	defer match.close()
	return &Patch{
		At:                  f.Value.At,
		MatchType:           r.literal(match.take("type")),
		MatchProperties:     r.byPath(match.take("properties")),
		Set:                 r.byPath(o.take("set")),
		IgnoreChanges:       r.paths(o.take("ignoreChanges")),
		ReplaceOnChanges:    r.paths(o.take("replaceOnChanges")),
		Protect:             r.condition(o.take("protect")),
		RetainOnDelete:      r.condition(o.take("retainOnDelete")),
		DeleteBeforeReplace: r.condition(o.take("deleteBeforeReplace")),
		Timeouts:            r.timeouts(o.take("timeouts")),
	}
}

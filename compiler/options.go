package compiler

import (
	"slices"

	"github.com/platc/platc/spec"
)

// optionSources are the Options of a resource or of a patch.
type optionSources struct {
	protect, retainOnDelete, deleteBeforeReplace   *source
	ignoreChanges, replaceOnChanges, secretOutputs []spec.Name
	timeouts                                       timeoutSources
	// alsoProtect is the `protect` of an include, which lifts no other.
	alsoProtect *source
}

type timeoutSources struct{ create, update, delete *source }

func (k *unit) timeouts(t spec.Timeouts, where site) timeoutSources {
	return timeoutSources{k.compile(t.Create, where), k.compile(t.Update, where), k.compile(t.Delete, where)}
}

func (o optionSources) print(p *printer) {
	p.sources(o.protect, o.retainOnDelete, o.deleteBeforeReplace, o.timeouts.create, o.timeouts.update, o.timeouts.delete)
	p.names(o.ignoreChanges, o.replaceOnChanges, o.secretOutputs)
	if o.alsoProtect != nil {
		p.sources(o.alsoProtect)
	}
}

// setOptions lays options over those already set. Lists of paths add up.
func (s *scope) setOptions(o optionSources, to *Options) {
	set := func(flag **bool, src *source, what string) {
		if given := s.flag(src, what); given != nil {
			*flag = given
		}
	}
	set(&to.Protect, o.protect, "`protect`")
	if s.isSet(o.alsoProtect, "`protect`") {
		to.Protect = new(true)
	}
	set(&to.RetainOnDelete, o.retainOnDelete, "`retainOnDelete`")
	set(&to.DeleteBeforeReplace, o.deleteBeforeReplace, "`deleteBeforeReplace`")

	add := func(paths *[]string, names []spec.Name) {
		if len(names) > 0 {
			*paths = slices.Compact(slices.Sorted(slices.Values(append(texts(names), *paths...))))
		}
	}
	add(&to.IgnoreChanges, o.ignoreChanges)
	add(&to.ReplaceOnChanges, o.replaceOnChanges)
	add(&to.SecretOutputs, o.secretOutputs)

	s.duration(o.timeouts.create, &to.Timeouts.Create)
	s.duration(o.timeouts.update, &to.Timeouts.Update)
	s.duration(o.timeouts.delete, &to.Timeouts.Delete)
}

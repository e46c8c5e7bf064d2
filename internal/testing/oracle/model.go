// Package oracle judges the log of an apply by the rules of docs/ordering.md. It is for tests, and
// imports nothing of the product, so that it cannot share a mistake with it.
package oracle

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Kind is something that can be said of a resource or a component.
type Kind string

// The kinds of trait. Those from DependsOn on name a target.
const (
	Off          Kind = "off"        // its when is false
	Each         Kind = "forEach"    // it has one instance for each Key
	Key          Kind = "key"        // names an instance
	Version      Kind = "version"    // an input that updates it, and changes its output
	Generation   Kind = "generation" // an input that replaces it
	CreateFirst  Kind = "createFirst"
	Serial       Kind = "serial"
	DeleteEarly  Kind = "deleteEarly"
	BeforeCreate Kind = "beforeCreate"
	AfterCreate  Kind = "afterCreate"
	BeforeDelete Kind = "beforeDelete"

	DependsOn    Kind = "dependsOn"
	Reads        Kind = "reads"     // the target's output updates it
	ReadsID      Kind = "readsID"   // the target's id updates it
	BoundTo      Kind = "boundTo"   // the target's output replaces it
	BoundToID    Kind = "boundToID" // the target's id replaces it
	LooksUp      Kind = "lookup"    // it reads a lookup that depends on the target
	When         Kind = "when"      // its when needs the target's id
	Late         Kind = "late"      // the target's output is a late property
	DuringCreate Kind = "duringCreate"
	DuringUpdate Kind = "duringUpdate"
	DuringDelete Kind = "duringDelete"

	// Wrap gives these.
	knownAs   Kind = "knownAs"   // the address that its commands are told
	takesIn   Kind = "takesIn"   // the movedFrom of an include names a sibling
	movedFrom Kind = "movedFrom" // it was in an include
)

var (
	edgeKinds   = []Kind{DependsOn, Reads, ReadsID, BoundTo, BoundToID, LooksUp, When}
	duringKinds = []Kind{DuringCreate, DuringUpdate, DuringDelete}
	targetKinds = slices.Concat(edgeKinds, duringKinds, []Kind{Late})
	waitKinds   = []Kind{BeforeCreate, AfterCreate, BeforeDelete}
)

// Trait is written kind, or kind:argument.
type Trait struct {
	Kind     Kind
	Argument string
}

// Platform has the traits of each component, as in "vm", and of each resource, as in "vm.disks".
// See includes.go for includes.
type Platform map[string][]Trait

// Stage is one edit of a platform, and its apply. An empty platform is a destroy.
type Stage struct {
	Platform Platform
	// Fail, unless it is 0, picks the step that fails, and Interrupt the one at which the apply is interrupted.
	Fail, Interrupt int
	Steering
}

// Scenario is the life of one stack.
type Scenario []Stage

// ComponentOf gives the component of a resource or an instance.
func ComponentOf(name string) string {
	component, _, _ := strings.Cut(name, ".")
	return component
}

// ResourceOf drops an instance's key.
func ResourceOf(address string) string {
	resource, _, _ := strings.Cut(address, "[")
	return resource
}

func isResource(name string) bool { return strings.Contains(name, ".") && !isInclude(name) }

// Names lists the components and resources.
func (p Platform) Names() []string { return slices.Sorted(maps.Keys(p)) }

// Resources lists the resources of a component or an include, or all for the empty name.
func (p Platform) Resources(component string) []string {
	return slices.DeleteFunc(p.Names(), func(name string) bool {
		return !isResource(name) || component != "" && !within(name, component)
	})
}

// Arguments lists those of the traits of these kinds.
func (p Platform) Arguments(name string, kinds ...Kind) (arguments []string) {
	for _, trait := range p[name] {
		if slices.Contains(kinds, trait.Kind) {
			arguments = append(arguments, trait.Argument)
		}
	}
	return arguments
}

// Has reports whether the resource, instance or component has a trait of this kind.
func (p Platform) Has(name string, kind Kind) bool {
	return slices.ContainsFunc(p[ResourceOf(name)], func(t Trait) bool { return t.Kind == kind })
}

// Instances lists the addresses that a resource has.
func (p Platform) Instances(resource string) (addresses []string) {
	if _, declared := p[resource]; !declared || p.Has(resource, Off) {
		return nil
	}
	if !p.Has(resource, Each) {
		return []string{resource}
	}
	for _, key := range slices.Sorted(slices.Values(p.Arguments(resource, Key))) {
		addresses = append(addresses, resource+"["+key+"]")
	}
	return addresses
}

func (p Platform) wants(address string) bool {
	return slices.Contains(p.Instances(ResourceOf(address)), address)
}

func (p Platform) clone() Platform {
	c := make(Platform, len(p))
	for name, traits := range p {
		c[name] = slices.Clone(traits)
	}
	return c
}

// remove drops a resource or a component, and every mention of it.
func (p Platform) remove(name string) {
	gone := func(other string) bool { return within(other, name) }
	for other := range p {
		p[other] = slices.DeleteFunc(p[other], func(t Trait) bool { return slices.Contains(targetKinds, t.Kind) && gone(t.Argument) })
	}
	maps.DeleteFunc(p, func(other string, _ []Trait) bool { return gone(other) })
}

// Parse reads what Scenario.String writes: a line for each resource or component with its traits,
// and after each stage a line `apply`, with any of fail:N, interrupt:N, only:COMPONENT and replace:ADDRESS.
func Parse(text string) Scenario {
	var s Scenario
	stage := Stage{Platform: Platform{}}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		var traits []Trait
		for _, word := range words[1:] {
			kind, argument, _ := strings.Cut(word, ":")
			traits = append(traits, Trait{Kind(kind), argument})
		}
		if p := stage.Platform; words[0] != "apply" {
			p.declare(words[0])
			p[words[0]] = traits
			continue
		}
		for _, trait := range traits {
			switch n, _ := strconv.Atoi(trait.Argument); trait.Kind {
			case "fail":
				stage.Fail = n
			case "only":
				stage.Only = append(stage.Only, trait.Argument)
			case "replace":
				stage.Replace = append(stage.Replace, trait.Argument)
			default:
				stage.Interrupt = n
			}
		}
		s, stage = append(s, stage), Stage{Platform: Platform{}}
	}
	return s
}

func (s Scenario) String() string {
	var text strings.Builder
	for _, stage := range s {
		for _, name := range stage.Platform.Names() {
			words := []string{name}
			for _, trait := range stage.Platform[name] {
				words = append(words, strings.TrimSuffix(string(trait.Kind)+":"+trait.Argument, ":"))
			}
			if len(words) > 1 || isResource(name) || len(stage.Platform.Resources(name)) == 0 {
				fmt.Fprintln(&text, strings.Join(words, " "))
			}
		}
		text.WriteString(strings.Join(append([]string{"apply"}, stage.Only...), " only:"))
		for _, address := range stage.Replace {
			text.WriteString(" replace:" + address)
		}
		if stage.Fail > 0 {
			fmt.Fprintf(&text, " fail:%d", stage.Fail)
		} else if stage.Interrupt > 0 {
			fmt.Fprintf(&text, " interrupt:%d", stage.Interrupt)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// Kinds lists the kinds of trait that the scenario uses.
func (s Scenario) Kinds() []Kind {
	used := map[Kind]bool{}
	for _, stage := range s {
		for name, traits := range stage.Platform {
			if isInclude(name) {
				used["include"] = true
			}
			for _, trait := range traits {
				used[trait.Kind] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}

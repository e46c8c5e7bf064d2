package plan

import "slices"

// Steering is what an operator asks of a plan beyond the spec, by the flags of these names.
type Steering struct {
	// Only and Except are components. With both, Except takes some away from Only.
	Only   []string `json:"only,omitempty"`
	Except []string `json:"except,omitempty"`
	// Replace and Forget are addresses.
	Replace []string `json:"replace,omitempty"`
	Forget  []string `json:"forget,omitempty"`
}

// Flag is one of those flags, with its values sorted.
type Flag struct {
	Name   string
	Values []string
}

// Flags lists those that are given, so that two ways to write the same come out alike.
func Flags(s Steering) (given []Flag) {
	for _, flag := range []Flag{{"--only", s.Only}, {"--except", s.Except}, {"--replace", s.Replace}, {"--forget", s.Forget}} {
		if len(flag.Values) > 0 {
			given = append(given, Flag{flag.Name, slices.Compact(slices.Sorted(slices.Values(flag.Values)))})
		}
	}
	return given
}

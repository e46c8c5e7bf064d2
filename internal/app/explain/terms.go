package explain

import (
	"strings"

	"github.com/platc/platc/spec"
)

// Deprecation says whether a component, a param or an output is on its way out.
type Deprecation struct {
	Deprecated bool   `json:"deprecated,omitempty"`
	Advice     string `json:"deprecationMessage,omitempty"`
}

func describeDeprecation(mark *spec.Deprecation) Deprecation {
	if mark == nil {
		return Deprecation{}
	}
	return Deprecation{true, mark.Advice}
}

func (d Deprecation) remark() string {
	return join(": ", when(d.Deprecated, "deprecated"), oneLine(d.Advice))
}

// Policy is a policy of an Entry. Its condition is left out, since that may spell a secret.
type Policy struct {
	Name string `json:"name"`
	// Level is deny or warn.
	Level string `json:"level"`
	// Message is as written.
	Message string `json:"message"`
}

func describePolicies(policies []*spec.Policy) (described []Policy) {
	for _, p := range policies {
		level := "deny"
		if p.Deny == nil {
			level = "warn"
		}
		described = append(described, Policy{p.Name.Text, level, p.Message.Data().Text()})
	}
	return described
}

func policyRows(policies []Policy) (rows [][]string) {
	for _, p := range policies {
		rows = append(rows, []string{p.Name, p.Level, oneLine(p.Message)})
	}
	return rows
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

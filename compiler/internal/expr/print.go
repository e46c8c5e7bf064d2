package expr

import "github.com/platc/platc/internal/model/value"

// YAML is what toYaml gives for known data.
func YAML(v value.Value) string { return toYAML(nil, "toYaml", []val{{Value: v}}).Text() }

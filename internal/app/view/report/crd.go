package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/plan"
)

// summedUp is the diff of a change, less the schemas of a CustomResourceDefinition that comes or goes whole.
// Those run to thousands of lines that nobody reviews, and that bury the rest of the plan. The JSON plan has them.
func summedUp(c plan.Change) []plan.Diff {
	if !strings.HasSuffix(c.Type, ":CustomResourceDefinition") || c.Action != plan.Create && c.Action != plan.Delete {
		return c.Diff
	}
	diffs := slices.Clone(c.Diff)
	for i, d := range diffs {
		if d.Path == "spec.versions" {
			diffs[i].Before, diffs[i].After = withoutSchemas(d.Before, d), withoutSchemas(d.After, d)
		}
	}
	return diffs
}

func withoutSchemas(side any, d plan.Diff) any {
	versions, isList := side.([]any)
	if !isList {
		return side
	}
	return mapped(versions, func(item any) any {
		version, isMap := item.(map[string]any)
		if !isMap {
			return item
		}
		version = maps.Clone(version)
		for _, key := range []string{"schema", "additionalPrinterColumns"} {
			if part, ok := version[key]; ok {
				version[key] = Count(len(outline(part, d)), "line") + ", in the JSON plan"
			}
		}
		return version
	})
}

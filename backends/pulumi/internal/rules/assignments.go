package rules

import (
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/value"
)

// Assign lays assignments over properties. A null value removes its property.
func Assign(properties value.Value, assignments []compiler.Assignment) value.Value {
	for _, a := range assignments {
		if a.Value.IsNull() {
			properties = properties.Without(a.Path)
		} else {
			properties = properties.With(a.Path, a.Value)
		}
	}
	return properties
}

// Current gives the assignments that would put back what properties has at these paths.
func Current(properties value.Value, paths []value.Path) []compiler.Assignment {
	current := make([]compiler.Assignment, len(paths))
	for i, path := range paths {
		current[i].Path = path
		current[i].Value, _ = properties.At(path)
	}
	return current
}

// Paths lists where assignments go.
func Paths(assignments []compiler.Assignment) []value.Path {
	paths := make([]value.Path, len(assignments))
	for i, a := range assignments {
		paths[i] = a.Path
	}
	return paths
}

// ParsePaths reads the paths that a provider names. It leaves out any that is none.
func ParsePaths(texts []string) (paths []value.Path) {
	for _, text := range texts {
		if path, err := value.ParsePath(text); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// Has reports whether the properties have these values already.
func Has(properties value.Value, assignments []compiler.Assignment) bool {
	return slices.EqualFunc(Current(properties, Paths(assignments)), assignments, sameAssignment)
}

func sameAssignment(a, b compiler.Assignment) bool {
	return slices.Equal(a.Path, b.Path) && a.Value.Equal(b.Value)
}

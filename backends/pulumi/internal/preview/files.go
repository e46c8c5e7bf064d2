package preview

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// claimFiles gives each path to one platc:File. A provider sees one resource at a time, so it cannot
// know that the file which it is told to delete now belongs to another: such an entry is only forgotten.
func (f *findings) claimFiles() error {
	owners := map[string]addr.Address{}
	var mistakes diag.List
	for _, urn := range slices.Sorted(maps.Keys(f.run.goals)) {
		goal := f.run.goals[urn]
		if goal.Resource.Token != shape.FileToken || !goal.Sent.Get("path").Known() {
			continue
		}
		path := f.filePath(goal.Sent)
		if other, taken := owners[path]; taken {
			mistakes.Add(diag.Errorf(goal.Resource.At, codeDuplicate, "%s and %s have the same path", other, goal.Address).
				Notef(f.stack.At(other), "this is %s", other).
				Helpf("give each file a path of its own, or remove one of the two"))
		}
		owners[path] = goal.Address
	}
	for _, e := range f.state.Entries {
		if e.Type == shape.FileToken && f.run.goes(e) {
			if _, taken := owners[f.filePath(e.Properties())]; taken {
				e.RetainOnDelete = true
			}
		}
	}
	return mistakes.Distinct().Err()
}

func (f *findings) filePath(properties value.Value) string {
	path := filepath.FromSlash(properties.Get("path").Text())
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.stack.Root, path)
}

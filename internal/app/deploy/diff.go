package deploy

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// diff lists the properties that differ, as far down as both sides are maps, or lists of one length.
// replaces are the paths that force a replacement.
func diff(before, after value.Value, replaces []string) []plan.Diff {
	diffs := []plan.Diff{}
	var walk func(path value.Path, before, after value.Value)
	walk = func(path value.Path, before, after value.Value) {
		secret := before.IsSecret() || after.IsSecret()
		switch {
		case before.Equal(after) && before.AllMarks().Secret == after.AllMarks().Secret:
		case len(path) == 0 || !secret && opens(before, after):
			for _, key := range distinct(before.Keys(), after.Keys()) {
				walk(path.Child(key), before.Get(key), after.Get(key))
			}
		case !secret && before.Kind() == value.KindList && after.Kind() == value.KindList && before.Len() == after.Len():
			for i := range before.Len() {
				walk(path.Nth(i), before.Item(i), after.Item(i))
			}
		default:
			diffs = append(diffs, leafDiff(path, before, after, replaces))
		}
	}
	walk(nil, before.Legible(), after.Legible())
	return diffs
}

// wholeAssets cuts each path short at an asset or archive, whose fields a plan shows under other names.
func wholeAssets(paths []string, properties value.Value) []string {
	paths = slices.Clone(paths)
	for i, text := range paths {
		path, _ := value.ParsePath(text)
		for end := len(path) - 1; end > 0; end-- {
			if part, _ := properties.At(path[:end]); part.IsAssetOrArchive() {
				paths[i] = path[:end].String()
			}
		}
	}
	return paths
}

// opens reports whether a difference is better shown key by key.
func opens(before, after value.Value) bool {
	isMap := func(v value.Value) bool { return v.IsNull() || v.Kind() == value.KindMap && !v.IsOpen() }
	return isMap(before) && isMap(after) && before.Len()+after.Len() > 0
}

func leafDiff(path value.Path, before, after value.Value, replaces []string) plan.Diff {
	d := plan.Diff{Path: path.String(), Secret: before.AllMarks().Secret || after.AllMarks().Secret, Unknown: !after.Known()}
	// A value that becomes secret, or stops being one, is often the same value.
	hideBoth := d.Secret && !before.IsNull() && !after.IsNull()
	d.Before, d.After = shown(before, hideBoth), shown(after, hideBoth)
	d.ForcesReplace = slices.ContainsFunc(replaces, func(forcing string) bool { return within(d.Path, forcing) || within(forcing, d.Path) })
	return d
}

// withNewItems shows the plain values that a change puts in a list. A provider may have marked all of the old list
// for one secret in it, and a reviewer must still see a container's new image. It is not for drift, where
// what is found in the place of a secret is likely to be one.
func withNewItems(diffs []plan.Diff, before, after value.Value) []plan.Diff {
	for i, d := range diffs {
		path, err := value.ParsePath(d.Path)
		if err != nil || !d.Secret || !slices.ContainsFunc(path, func(s value.Segment) bool { return s.IsIndex }) {
			continue
		}
		was, _ := before.At(path)
		now, _ := after.At(path)
		if was.Len()+now.Len() == 0 && !now.IsSecret() && !strings.Contains(now.Text(), was.Text()) {
			diffs[i].After = shown(now, false)
		}
	}
	return diffs
}

func shown(v value.Value, hide bool) any {
	switch {
	case v.IsNull():
		return nil
	case hide:
		return value.SecretText
	case v.Kind() == value.KindResource:
		return shown(v.Get("id"), false)
	case v.IsOpen():
		return value.UnknownText
	default:
		return v.Legible().Masked()
	}
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

package report

import (
	"strings"

	"github.com/platc/platc/internal/model/plan"
)

// A disguise says which of a stack's own names give way to placeholders before stacks are compared.
// Putting the names back gives each stack's text exactly, so nothing is hidden.
type disguise int

const (
	ofUser disguise = 1 << iota
	ofStage
	disguises

	userMark  = "‹user›"
	stageMark = "‹stage›"
)

var legends = map[disguise]string{
	ofUser:           userMark + " is each stack's own user",
	ofStage:          stageMark + " is each stack's own stage",
	ofUser | ofStage: userMark + " and " + stageMark + " are each stack's own names",
}

type renamer func(string) string

func (d disguise) of(stack string) renamer {
	user, stage, _ := strings.Cut(stack, "/")
	return func(text string) string {
		parts := []string{text}
		if d&ofUser != 0 {
			parts = splitAtWord(text, user)
		}
		if d&ofStage != 0 {
			for i, part := range parts {
				parts[i] = strings.Join(splitAtWord(part, stage), stageMark)
			}
		}
		return strings.Join(parts, userMark)
	}
}

// splitAtWord cuts text wherever word stands between characters that are not letters or digits.
func splitAtWord(text, word string) []string {
	inWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
	}
	var parts []string
	start := 0
	for at := 0; word != ""; {
		i := strings.Index(text[at:], word)
		if i < 0 {
			break
		}
		at += i
		if inWord(at-1) || inWord(at+len(word)) {
			at++
			continue
		}
		parts = append(parts, text[start:at])
		at += len(word)
		start = at
	}
	return append(parts, text[start:])
}

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// renameComponent leaves the name of the component alone, and drops what no view shows.
func renameComponent(c plan.Component, rename renamer) plan.Component {
	c.Changes = mapped(c.Changes, func(change plan.Change) plan.Change {
		change.Address, change.Cause = renameKey(change.Address, rename), rename(change.Cause)
		change.MovedFrom, change.AdoptID = renameKey(change.MovedFrom, rename), rename(change.AdoptID)
		change.WaitsFor = mapped(change.WaitsFor, func(address string) string { return renameKey(address, rename) })
		change.Diff, change.CausedBy = renameDiffs(change.Diff, rename), nil
		return change
	})
	c.OrderedBy = nil
	return c
}

func renameKey(address string, rename renamer) string {
	resource, _, _ := strings.Cut(address, "[")
	return resource + rename(address[len(resource):])
}

func renameDiffs(diffs []plan.Diff, rename renamer) []plan.Diff {
	return mapped(diffs, func(d plan.Diff) plan.Diff {
		d.Path, d.Before, d.After = rename(d.Path), renameData(d.Before, rename), renameData(d.After, rename)
		return d
	})
}

func renameData(data any, rename renamer) any {
	switch data := data.(type) {
	case string:
		return rename(data)
	case []any:
		return mapped(data, func(item any) any { return renameData(item, rename) })
	case map[string]any:
		fields := make(map[string]any, len(data))
		for key, field := range data {
			fields[rename(key)] = renameData(field, rename)
		}
		return fields
	}
	return data
}

func renamePhases(phases []plan.Phase, rename renamer) []plan.Phase {
	return mapped(phases, func(phase plan.Phase) plan.Phase {
		return plan.Phase{Steps: mapped(phase.Steps, func(step plan.Step) plan.Step {
			step.Address, step.Reason = renameKey(step.Address, rename), rename(step.Reason)
			if step.Wait != nil {
				pause := *step.Wait
				pause.Until = rename(pause.Until)
				step.Wait = &pause
			}
			return step
		})}
	})
}

func renameNotice(n plan.Notice, rename renamer) plan.Notice {
	n.Address, n.Message, n.Help = renameKey(n.Address, rename), rename(n.Message), rename(n.Help)
	return n
}

package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const howToSave = "save one with `platc plan --out FILE`"

// Read decodes what Write wrote. Numbers in diffs are json.Number, so they keep their spelling.
func Read(r io.Reader) (*Plan, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	// The version is read alone, because a newer format need not fit these types.
	var head struct {
		FormatVersion int             `json:"formatVersion"`
		Stacks        json.RawMessage `json:"stacks"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, notAPlan(err)
	case head.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("the plan has format version %d, and this platc reads up to %d: upgrade platc, or plan again", head.FormatVersion, FormatVersion)
	case head.FormatVersion < 1 || head.Stacks == nil:
		return nil, notAPlan(errors.New("it needs formatVersion and stacks"))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	p := new(Plan)
	if err := decoder.Decode(p); err != nil {
		return nil, notAPlan(err)
	}
	if err := p.validate(); err != nil {
		return nil, notAPlan(err)
	}
	return p, nil
}

func notAPlan(why error) error {
	var mismatch *json.UnmarshalTypeError
	if errors.As(why, &mismatch) {
		why = fmt.Errorf("unexpected %s near byte %d", mismatch.Value, mismatch.Offset)
	}
	return fmt.Errorf("not a platc plan (%w): %s", why, howToSave)
}

// validate refuses what a view would miscount or leave out.
func (p *Plan) validate() error {
	seen := map[string]bool{}
	for i, stack := range p.Stacks {
		if stack == nil || stack.Stack == "" {
			return fmt.Errorf("stacks[%d] has no name", i)
		}
		if seen[stack.Stack] {
			return fmt.Errorf("it lists %q twice", stack.Stack)
		}
		seen[stack.Stack] = true
		for _, component := range stack.Components {
			for _, change := range component.Changes {
				if !slices.Contains(ChangeActions, change.Action) {
					return fmt.Errorf("%q has the unknown action %q", change.Address, change.Action)
				}
			}
		}
	}
	return nil
}

// Write encodes the plan as indented JSON, in which an empty list is never null.
func (p *Plan) Write(w io.Writer) error {
	out := *p
	out.Stacks = copyEach(p.Stacks, func(stack **Stack) { *stack = (*stack).withLists() })
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(&out)
}

// withLists works on a copy, because other goroutines may be reading the plan.
func (s Stack) withLists() *Stack {
	s.Components = copyEach(s.Components, func(c *Component) {
		c.Changes = copyEach(c.Changes, func(c *Change) { c.Diff = list(c.Diff) })
	})
	s.Phases = copyEach(s.Phases, func(p *Phase) { p.Steps = list(p.Steps) })
	s.Drift = copyEach(s.Drift, func(d *Drift) { d.Diff = list(d.Diff) })
	if s.Graph != nil {
		s.Graph = &Graph{Nodes: list(s.Graph.Nodes), Edges: list(s.Graph.Edges), Notes: s.Graph.Notes}
	}
	return &s
}

func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func copyEach[T any](items []T, edit func(*T)) []T {
	items = list(slices.Clone(items))
	for i := range items {
		edit(&items[i])
	}
	return items
}

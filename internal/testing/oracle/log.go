package oracle

import (
	"fmt"
	"math"
	"strings"
)

// Op is what a step does. A wait's is the Kind of its moment.
type Op string

// The operations that are no waits.
const (
	Create Op = "create"
	Update Op = "update"
	Delete Op = "delete"
	Lookup Op = "lookup"
)

// The states of an object: as written, and with the `set` of a `during` laid over it.
const (
	Running = "running"
	Held    = "held"
)

// Inputs are what an object was last given.
type Inputs struct{ Generation, Version, State, Reads, Triggers, Late string }

// Inputs gives those that a resource asks for. read gives an instance's output for Reads, and its id for ReadsID.
func (p Platform) Inputs(resource string, read func(address string, field Kind) string) Inputs {
	in := Inputs{State: Running}
	into := map[Kind]*string{Reads: &in.Reads, ReadsID: &in.Reads, BoundTo: &in.Triggers, BoundToID: &in.Triggers, Late: &in.Late}
	for _, trait := range p[resource] {
		field := Reads
		switch trait.Kind {
		case Generation:
			in.Generation = trait.Argument
		case Version:
			in.Version = trait.Argument
		case ReadsID, BoundToID:
			field = ReadsID
		default:
		}
		if text := into[trait.Kind]; text != nil {
			for _, address := range p.Instances(trait.Argument) {
				*text += read(address, field) + ","
			}
		}
	}
	return in
}

// Step is one operation in a log. Start and End are positions in that log.
type Step struct {
	Op              Op
	Address, Object string
	Inputs
	Start, End int
	Failed     bool
}

func (s *Step) String() string { return string(s.Op) + " " + s.Address }

// precedes reports whether the step had ended well when the other started.
func (s *Step) precedes(other *Step) bool { return !s.Failed && s.End < other.Start }

func (s *Step) overlaps(other *Step) bool { return s.Start < other.End && other.Start < s.End }

// ParseLog reads what Script writes. A step without an end has failed.
func ParseLog(text string) ([]*Step, error) {
	var steps []*Step
	running := map[[3]string]*Step{}
	for at, line := range strings.Fields(text) {
		f := strings.Split(line, "|")
		if len(f) != 10 {
			return nil, fmt.Errorf("line %d of the log is damaged: %s", at+1, line)
		}
		key := [3]string(f[1:4])
		if f[0] == "start" {
			inputs := Inputs{Generation: f[4], Version: f[5], State: f[6], Reads: f[7], Triggers: f[8], Late: f[9]}
			running[key] = &Step{Op: Op(f[1]), Address: f[2], Object: f[3], Inputs: inputs, Start: at, End: math.MaxInt, Failed: true}
			steps = append(steps, running[key])
		} else if step := running[key]; step != nil {
			step.End, step.Failed = at, f[0] != "end"
		}
	}
	return steps, nil
}

// Describe lists steps for the message of a failed test.
func Describe(steps []*Step) string {
	var text strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&text, "%3d-%-3d %s %s %s", s.Start, min(s.End, 999), s, s.Object, s.State)
		if s.Failed {
			text.WriteString(" FAILED")
		}
		text.WriteString("\n")
	}
	return text.String()
}

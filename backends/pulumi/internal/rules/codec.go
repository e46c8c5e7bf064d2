package rules

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/pause"
)

// This file alone knows the stored form of the record:
//
//	record       JSON text of the fields that hold no secret
//	waits        ADDRESS: PAUSE
//	formerWaits  ADDRESS: [{wait: PAUSE, objects: [BIRTH]}]
//	during       ADDRESS: [{delete: [ADDRESS], set: ASSIGNMENTS}]
//	held         ADDRESS: {original: ASSIGNMENTS, set: ASSIGNMENTS}
//	late         ADDRESS: {given: ASSIGNMENTS, stored: ASSIGNMENTS}
//
// ASSIGNMENTS is [{path, value}], and PAUSE is what pause.Pause.Value gives. An empty section is left out.

// FormatVersion is the version of that form.
const FormatVersion = 1

type fields = map[string]value.Value

// Encode gives the record in its stored form.
func (r *Record) Encode() value.Value {
	text, err := json.Marshal(r)
	if err != nil {
		panic(err) // it holds only strings, booleans and times
	}
	stored := fields{"record": value.String(string(text))}
	encodeSection(stored, "waits", r.Waits, encodePause)
	encodeSection(stored, "formerWaits", r.FormerWaits, encodeEach(func(former FormerWait) value.Value {
		return value.Map(fields{"wait": encodePause(former.Wait), "objects": encodeBirths(former.Objects)})
	}))
	encodeSection(stored, "during", r.Durings, encodeEach(func(rule During) value.Value {
		return value.Map(fields{"delete": encodeAddresses(rule.Delete), "set": encodeAssignments(rule.Set)})
	}))
	encodeSection(stored, "held", r.Held, func(hold Hold) value.Value {
		return value.Map(fields{"original": encodeAssignments(hold.Original), "set": encodeAssignments(hold.Set)})
	})
	encodeSection(stored, "late", r.Late, func(late Late) value.Value {
		return value.Map(fields{"given": encodeAssignments(late.Given), "stored": encodeAssignments(late.Stored)})
	})
	return value.Map(stored)
}

// DecodeRecord reads what Encode gave, also with its secrets blinded.
func DecodeRecord(stored value.Value) (Record, error) {
	var r Record
	if err := json.Unmarshal([]byte(stored.Get("record").Text()), &r); err != nil {
		return Record{}, damaged(err)
	}
	if r.Version > FormatVersion {
		return Record{}, fmt.Errorf("the stack was written by a newer platc (record format %d, this one reads %d): upgrade platc", r.Version, FormatVersion)
	}
	var d decoder
	r.Waits = decodeSection(stored.Get("waits"), d.pause)
	r.FormerWaits = decodeSection(stored.Get("formerWaits"), decodeEach(func(former value.Value) FormerWait {
		return FormerWait{Wait: d.pause(former.Get("wait")), Objects: decodeBirths(former.Get("objects"))}
	}))
	r.Durings = decodeSection(stored.Get("during"), decodeEach(func(rule value.Value) During {
		return During{Delete: decodeEach(d.address)(rule.Get("delete")), Set: d.assignments(rule.Get("set"))}
	}))
	r.Held = decodeSection(stored.Get("held"), func(hold value.Value) Hold {
		return Hold{Original: d.assignments(hold.Get("original")), Set: d.assignments(hold.Get("set"))}
	})
	r.Late = decodeSection(stored.Get("late"), func(late value.Value) Late {
		return Late{Given: d.assignments(late.Get("given")), Stored: d.assignments(late.Get("stored"))}
	})
	return r.Clone(), damaged(d.err)
}

// Note is an edit to the record that is stored by itself, since the engine takes the record only once in a run,
// at its start. It stands for a SetWait, whose condition may rest on what that run creates, or says how far a roll has come.
type Note struct {
	Owner addr.Address
	Wait  *compiler.Pause
	// Removed are the owner's objects that the apply is going to delete.
	Removed []Birth
	// Turn is empty for a SetWait.
	Turn Turn
}

// Turn is how far an instance of a rolling resource has come.
type Turn string

// A turn begins before the instance is touched, and is passed with its afterCreate.
const (
	Begun  Turn = "begun"
	Passed Turn = "passed"
)

// Encode gives the note in its stored form.
func (n Note) Encode() value.Value {
	if n.Turn != "" {
		// Without an owner, a release that knows no turns refuses the note. It would else take it to drop a beforeDelete.
		return value.Map(fields{"instance": value.String(n.Owner.String()), "turn": value.String(string(n.Turn))})
	}
	return value.Map(fields{"owner": value.String(n.Owner.String()), "wait": encodePause(n.Wait), "removed": encodeBirths(n.Removed)})
}

// DecodeNote reads what Encode gave.
func DecodeNote(stored value.Value) (Note, error) {
	var d decoder
	if turn := stored.Get("turn"); !turn.IsNull() {
		n := Note{Owner: d.address(stored.Get("instance")), Turn: Turn(turn.Text())}
		return n, damaged(d.err)
	}
	n := Note{Owner: d.address(stored.Get("owner")), Wait: d.pause(stored.Get("wait")), Removed: decodeBirths(stored.Get("removed"))}
	return n, damaged(d.err)
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("platc's record in the stack's state is damaged: %w", err)
}

func encodeSection[T any](into fields, name string, section map[string]T, encode func(T) value.Value) {
	encoded := make(fields, len(section))
	for address, item := range section {
		encoded[address] = encode(item)
	}
	if len(encoded) > 0 {
		into[name] = value.Map(encoded)
	}
}

func decodeSection[T any](stored value.Value, decode func(value.Value) T) map[string]T {
	section := make(map[string]T, stored.Len())
	for _, address := range stored.Keys() {
		section[address] = decode(stored.Get(address))
	}
	return section
}

func encodeEach[T any](encode func(T) value.Value) func([]T) value.Value {
	return func(list []T) value.Value {
		items := make([]value.Value, len(list))
		for i, item := range list {
			items[i] = encode(item)
		}
		return value.List(items...)
	}
}

func decodeEach[T any](decode func(value.Value) T) func(value.Value) []T {
	return func(stored value.Value) (list []T) {
		for _, item := range stored.Items() {
			list = append(list, decode(item))
		}
		return list
	}
}

var (
	encodeBirths      = encodeEach(func(b Birth) value.Value { return value.String(string(b)) })
	decodeBirths      = decodeEach(func(v value.Value) Birth { return Birth(v.Text()) })
	encodeAddresses   = encodeEach(func(a addr.Address) value.Value { return value.String(a.String()) })
	encodeAssignments = encodeEach(func(a compiler.Assignment) value.Value {
		return value.Map(fields{"path": value.String(a.Path.String()), "value": a.Value})
	})
)

func encodePause(p *compiler.Pause) value.Value {
	if p == nil {
		return value.Null()
	}
	return p.Value()
}

// decoder gathers the errors of the parts that it reads.
type decoder struct{ err error }

func (d *decoder) pause(stored value.Value) *compiler.Pause {
	if stored.IsNull() {
		return nil
	}
	p, err := pause.FromValue(stored)
	d.err = errors.Join(d.err, err)
	return &p
}

func (d *decoder) address(stored value.Value) addr.Address {
	a, err := addr.Parse(stored.Text())
	d.err = errors.Join(d.err, err)
	return a
}

func (d *decoder) assignments(stored value.Value) []compiler.Assignment {
	return decodeEach(func(item value.Value) compiler.Assignment {
		path, err := value.ParsePath(item.Get("path").Text())
		d.err = errors.Join(d.err, err)
		return compiler.Assignment{Path: path, Value: item.Get("value")}
	})(stored)
}

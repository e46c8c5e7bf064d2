package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/model/plan"
)

// memory is a Shelf that notices a rewrite, and fails its writes once it has no room.
type memory struct {
	t       *testing.T
	objects map[string][]byte
	room    int
}

func newMemory(t *testing.T) *memory { return &memory{t: t, objects: map[string][]byte{}, room: -1} }

func (m *memory) Get(_ context.Context, name string) ([]byte, error) {
	if data, ok := m.objects[name]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (m *memory) Put(_ context.Context, name string, data []byte) error {
	if m.room == 0 {
		return errors.New("full")
	}
	if old, ok := m.objects[name]; ok && name != newestName && !bytes.Equal(old, data) {
		m.t.Errorf("%s was rewritten", name)
	}
	m.objects[name], m.room = data, m.room-1
	return nil
}

func (m *memory) List(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(m.objects)), nil
}
func (m *memory) CheckLock(context.Context) error { return nil }
func (m *memory) Where(name string) string        { return name }

// add gives the entry as far as it was stored. Its Number is 0 if nothing was.
func (m *memory) add(command Command, rounds int, components ...string) Entry {
	w := Writer{Shelf: m, Entry: Entry{Stack: "u/dev", Command: command}}
	for _, name := range components {
		w.Entry.Of(name)
	}
	var err error
	for round := 0; round < rounds && err == nil; round++ {
		err = w.Begin(m.t.Context(), &plan.Stack{Stack: "u/dev", Digest: fmt.Sprint(len(m.objects))})
	}
	if err == nil {
		_ = w.End(m.t.Context(), Succeeded)
	}
	if w.last == nil {
		return Entry{}
	}
	return w.last.Entry
}

func (m *memory) reader() Reader {
	return Reader{Shelf: m, Holders: func(context.Context) ([]backends.Holder, error) { return nil, nil }}
}

func (m *memory) read(q Query) (shown []string, err error) {
	page, err := m.reader().Read(m.t.Context(), q)
	for _, e := range page.Entries {
		shown = append(shown, fmt.Sprint(e.Number, " ", e.Outcome))
	}
	return shown, err
}

// Commands die after any number of writes. Whatever they stored, the chain is whole, and the index finds what a scan would.
func TestCrashesLeaveAWholeChain(t *testing.T) {
	components := []string{"a", "b", "c", "d"}
	for seed := range uint64(50) {
		random, m := rand.New(rand.NewPCG(seed, 0)), newMemory(t)
		want := map[string][]string{}
		for range 30 {
			command, changed := Apply, components[random.IntN(4):][:random.IntN(2)]
			if random.IntN(10) == 0 {
				command, changed = Pulumi+" stack import", nil
			}
			m.room = random.IntN(10)
			e := m.add(command, 1+random.IntN(2), changed...)
			if e.Outcome == "" {
				e.Outcome = Crashed
			}
			for _, component := range append([]string{""}, components...) {
				if e.Number > 0 && (component == "" || command != Apply || slices.Contains(changed, component)) {
					want[component] = slices.Insert(want[component], 0, fmt.Sprint(e.Number, " ", e.Outcome))
				}
				if got, err := m.read(Query{Component: component}); err != nil || !slices.Equal(got, want[component]) {
					t.Fatalf("seed %d, component %q: got %q, %v, want %q", seed, component, got, err, want[component])
				}
			}
		}
	}
}

func TestDamageIsFoundAndHoldsUpNoCommand(t *testing.T) {
	harms := map[string]func(m *memory, name string){
		"is missing": func(m *memory, name string) { delete(m.objects, name) },
		"has been changed": func(m *memory, name string) {
			m.objects[name] = bytes.Replace(m.objects[name], []byte("u/dev"), []byte("v/dev"), 1)
		},
		"has been": func(m *memory, name string) { m.objects[name] = nil },
	}
	for says, harm := range harms {
		for number := 1; number <= 3; number++ {
			m := newMemory(t)
			for range 3 {
				m.add(Apply, 1, "a")
			}
			name := link{Number: number, Part: 2}.name()
			harm(m, name)
			for total := 3; total <= 5; total++ {
				for _, q := range []Query{{}, {Component: "a"}} {
					shown, err := m.read(q)
					if err == nil || !strings.Contains(err.Error(), name+" "+says) || len(shown) != total-1 {
						t.Errorf("%s %s, with %d entries and %+v: got %q, %v", name, says, total, q, shown, err)
					}
				}
				if _, err := m.reader().Entry(t.Context(), number); err == nil {
					t.Errorf("%s %s, and was read by its number", name, says)
				}
				if e := m.add(Apply, 1, "a"); e.Number != total+1 || e.Outcome != Succeeded {
					t.Errorf("%s %s, and the next entry is %+v", name, says, e)
				}
			}
		}
	}
}

func TestALaterFormatStopsReadersAndWriters(t *testing.T) {
	m := newMemory(t)
	m.objects["00000001-1.json"] = []byte(`{"entry": [], "format": 2}`)
	if _, err := m.read(Query{}); err == nil || !strings.Contains(err.Error(), "upgrade platc") {
		t.Errorf("the reader gave %v", err)
	}
	if m.add(Apply, 1); len(m.objects) != 1 {
		t.Errorf("the writer left %d objects", len(m.objects))
	}
}

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/platc/platc/internal/testing/testbed"
)

// sample is a small module. Each file starts with a line that names it.
const sample = `-- go.mod
module example.com/shop
go 1.26
-- shop.go
package shop
import model "example.com/shop/internal/first"
type Cart = model.Cart
type Pause struct{ Seconds int }
type Store interface{ Load() Cart }
type Set[T comparable] struct{ items map[T]bool }
func (Set[T]) Has(T) bool { return false }
func Price(c Cart, p Pause) model.Money { return 0 }
const Limit = 3
-- internal/first/model.go
package model
type Money int
func (Money) Cents() int { return 0 }
type base struct{ Owner string }
type Cart struct { base; Items int; hidden int }
type Pause struct{ Seconds int }
func Unreachable() {}
`

func listingOf(t *testing.T, module string) []byte {
	t.Helper()
	dir := t.TempDir()
	for _, part := range strings.Split(module, "-- ")[1:] {
		name, content, _ := strings.Cut(part, "\n")
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	listing, err := listAPI(dir)
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func TestOnlyWhatBreaksACallerFails(t *testing.T) {
	apidiff, released := testbed.Program(t, "apidiff"), listingOf(t, sample)
	for name, c := range map[string]struct{ from, to, want string }{
		"an internal package moves":      {"internal/first", "internal/second", ""},
		"a type becomes an alias":        {"type Pause struct{ Seconds int }\ntype Store", "type Pause = model.Pause\ntype Store", ""},
		"what no caller reaches goes":    {"func Unreachable() {}", "", ""},
		"a field is added":               {"Items int;", "Items, Weight int;", ""},
		"a function goes":                {"func Price", "func price", "Shop_Price: removed"},
		"a parameter is added":           {"p Pause)", "p Pause, n int)", "Shop_Price: changed"},
		"a constant changes":             {"Limit = 3", "Limit = 4", "Shop_Limit: value changed"},
		"an interface grows":             {"Load() Cart", "Load() Cart; Save()", "Save: added"},
		"a generic method goes":          {") Has(", ") has(", "Has: removed"},
		"a field behind an alias goes":   {"Items int;", "", "Items: removed"},
		"a promoted field goes":          {"Owner string", "owner string", "Owner: removed"},
		"a result's method goes":         {"Cents()", "cents()", "Cents: removed"},
		"a type is no longer comparable": {"hidden int", "hidden []int", "comparable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(sample, c.from) {
				t.Fatalf("the sample has no %q", c.from)
			}
			found, err := breaks(apidiff, released, listingOf(t, strings.ReplaceAll(sample, c.from, c.to)))
			if err != nil || (found == "") != (c.want == "") || !strings.Contains(found, c.want) {
				t.Errorf("found %q, want %q: %v", found, c.want, err)
			}
		})
	}
}

func TestOnlyAWholeLineIsAccepted(t *testing.T) {
	if got := without("- A: removed\n- B: removed", "# why\n- A: removed\n- B\n"); got != "- B: removed" {
		t.Errorf("got %q", got)
	}
}

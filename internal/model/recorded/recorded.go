// Package recorded is what a stack's state says of its objects, for a person to read.
package recorded

import (
	"context"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// Lister is a backends.Stack that can show its objects.
type Lister interface {
	// Objects are sorted by address. An address has several while replaced objects wait to be deleted, the current one first.
	Objects(ctx context.Context) ([]Object, error)
}

// Object is one object, or one component of a package. Whatever is secret in it, or repeats a secret, is marked so.
type Object struct {
	Address, Type string
	// ID is null for a package's component.
	ID, Properties, Outputs value.Value
	// Outgoing means that it was replaced, and waits to be deleted.
	Protected, Retained, Adopted, Tainted, Outgoing bool
}

// IsAt reports whether the address is the object's own, or that of a component, include, resource or parent around it.
func (o Object) IsAt(address string) bool {
	rest, ok := strings.CutPrefix(o.Address, strings.TrimSuffix(address, "/"))
	// Only a component's name ends at a dot. A later one is in a key, or in the name of a child.
	return ok && (rest == "" || rest[0] == '[' || rest[0] == '/' || rest[0] == '.' && !strings.Contains(address, "."))
}

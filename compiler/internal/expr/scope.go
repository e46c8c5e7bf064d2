package expr

import (
	"errors"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// Scope gives expressions their names and their view of the outside.
//
// An error that wraps ErrAbsent means that there is no such name, which has() and ?. turn into absence.
// An error that holds a diag.Diagnostic keeps its code, message and help, and gets the place of the reference.
type Scope interface {
	// Resolve gives a name's value. The path has one element for user, stage, self, each, change, resource and orders,
	// two for vars, params, locals, lookups and resources, and three for components.
	// A shorter path asks for the whole group as a map. Resolve must not change the path.
	Resolve(path []string) (value.Value, error)
	// Ordered reports whether the stack has the component.
	Ordered(name string) (bool, error)
	// InGroup tells whether the stack's user is in the group.
	InGroup(name string) (value.Value, error)
	// Env gives an environment variable.
	Env(name string) (value.Value, error)
	// HasEnv reports whether Env would find the variable, and finds no fault with one that is not set.
	HasEnv(name string) (bool, error)
	// File gives the content of a file.
	File(path string) (value.Value, error)
	// Asset gives what the function asset or archive makes of a file or folder.
	Asset(function, path string, exclude []string) (value.Value, error)
	// Conceal is told of every value passed to secret(), so that it can be blanked out of logs.
	Conceal(v value.Value)
	// Warn is told of what gives a value, but most likely not the one that was meant.
	Warn(d diag.Diagnostic)
	// Budget is nil unless what is being evaluated stands in an order file.
	Budget() *Budget
}

// ErrAbsent is what a Scope's error wraps when there is no such name.
var ErrAbsent = errors.New("no such name")

// Ref is one use of a name.
type Ref struct {
	// Path is the root and the literal selections after it: a.b, a['b'] and a.?b. It must not be changed.
	Path []string
	// Optional is the index of the first element that is selected with ?., [?] or has(), or 0 if there is none.
	Optional int
	At       diag.Span
}

// Call is one use of ordered, inGroup, env, file, template, asset, textAsset, archive or sealed.
type Call struct {
	Name string
	// Arg is the first argument, if it is Literal.
	Arg     string
	Literal bool
	// Exclude is an archive's second argument. Fixed means that literals say all that the call reads.
	Exclude []string
	Fixed   bool
	At      diag.Span
}

// roots are the names that an expression can start from, each with the length of path that Resolve takes.
var roots = map[string]int{
	"user": 1, "stage": 1, "self": 1, "each": 1, "change": 1, "resource": 1, "orders": 1,
	"vars": 2, "params": 2, "locals": 2, "lookups": 2, "resources": 2,
	"components": 3,
}

// Package spec reads a platform's files into typed values, each with its position.
package spec

import (
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// NodeKind says whether a Node is a scalar, a list or a map.
type NodeKind uint8

// The kinds of YAML data.
const (
	Scalar NodeKind = iota
	List
	Map
)

// Node is YAML data that may hold expressions, with aliases and merges expanded.
// A nil *Node is a key that was left out.
type Node struct {
	Kind   NodeKind
	At     diag.Span
	Value  value.Value // of a scalar; it keeps its spelling
	Items  []*Node
	Fields []Field // in the order written

	origin  *origin // of a scalar that was read from a file
	refused bool    // the node itself was reported, so nothing more is said of it
	flawed  bool    // it, or something in it, was reported
}

// Field is one entry of a map.
type Field struct {
	Name
	Value *Node
}

// Name is literal text with its position. Its Text is empty where the key was left out.
type Name struct {
	Text string
	At   diag.Span
}

// Platform is everything in a platform's folder.
type Platform struct {
	Name            Name
	Stages          []*Stage
	Vars            []Field
	UserVars        []Name
	State           Name
	Organization    Name
	SecretsProvider Name
	Lookups         []*Lookup
	Providers       []*Provider
	Patches         []*Patch
	Policies        []*Policy
	Components      []*Component // sorted by name
	Users           []*User      // sorted by name
	Groups          []*Group
	Rollouts        []*Rollout // what `versions` holds
	Orders          []*Order   // for every stack
	Recipients      []Name     // what `sealing` holds
	// Broken means that platform.yaml could not be read, or that settings on which
	// components and users rely have mistakes, already reported.
	Broken bool

	files map[string]*file
}

// Stage is one of the platform's stages.
type Stage struct {
	Name            Name
	Vars            []Field
	State           Name
	Organization    Name
	SecretsProvider Name
	Recipients      []Name // nil unless it has its own `sealing`
}

// Provider configures one provider of a package.
type Provider struct {
	Name      Name
	Package   Name // the same as Name unless the file says otherwise
	Version   Name
	Terraform Name
	// Plugin is nil unless the file says where the plugin comes from, or gives it parameters.
	Plugin *shape.Plugin
	Config *Node
	// Credentials are laid over Config whenever the provider starts.
	Credentials *Node
}

// Policy denies, or warns of, that for which its condition holds.
type Policy struct {
	Name       Name
	Deny, Warn *Node // exactly one is set
	Message    *Node
	// Each is change, resource or stack, where a policy of the platform says so.
	Each Name
}

// Patch alters the resources that it matches.
type Patch struct {
	At                  diag.Span
	MatchType           Name
	MatchProperties     []Field // by property path
	Set                 []Field // by property path
	IgnoreChanges       []Name
	ReplaceOnChanges    []Name
	Protect             *Node
	RetainOnDelete      *Node
	DeleteBeforeReplace *Node
	Timeouts            Timeouts
}

// User is an order file.
type User struct {
	Name    Name
	Project Name // the same as Name unless the file says otherwise
	Vars    []Field
	Orders  []*Order
	Stages  []*UserStage // nil means all of the platform's
	// Broken means that the file has mistakes, already reported, and may be incomplete.
	Broken bool
}

// UserStage is what a user changes for one stage.
type UserStage struct {
	Name    Name
	Vars    []Field
	Orders  []*Order
	Without []Name
}

// Order is one ordered component.
type Order struct {
	Component Name // the catalog name
	Name      Name // the ordered name
	Params    []Field
	MovedFrom []Name
	When      *Node // never in a user's file
}

// Component is an entry of the catalog.
type Component struct {
	Name         Name
	Description  string
	Requires     []Name
	AllowedUsers []Name // nil means everyone
	Params       []*Param
	Locals       []Field
	Lookups      []*Lookup
	Providers    []*Provider
	Resources    []*Resource
	Outputs      []*Output
	Patches      []*Patch
	Policies     []*Policy
	Deprecated   *Deprecation
	DependsOn    []Name
	Wait         *Wait
	// Broken means that the definition has mistakes, already reported, and may be incomplete.
	Broken bool
	// Includes are the entries of `resources` that are components. Resources has the others.
	Includes []*Include

	// Orders make it a bundle.
	Orders []*Order
	// Version is the V of NAME@V. It is empty for the default version, which has the others under Versions.
	Version  string
	Versions []*Component
}

// Param declares a parameter.
type Param struct {
	Name   Name
	Schema *Node // a JSON Schema, with its default and without `secret`
	Secret bool
}

// Lookup calls a function, reads the object of a Type that has an ID, or calls a Method of a Resource.
type Lookup struct {
	Name      Name
	Function  Name
	Arguments *Node
	When      *Node
	Provider  Name
	DependsOn []Name

	Type, Method  Name
	ID, Resource  *Node
	ForEach       []Field
	Key           *Node
	SecretOutputs []Name
}

// Output is a value that other components may read.
type Output struct {
	Name        Name
	Description string
	Value       *Node
	Public      bool
	Deprecated  *Deprecation
	DependsOn   []Name
}

// Resource declares a resource, or with ForEach several.
type Resource struct {
	Name                Name
	Type                Name
	Properties          *Node
	Provider            Name
	When                *Node
	ForEach             []Field
	Key                 *Node
	Serial              *Node
	DependsOn           []Name
	Wait                *Wait
	DeleteEarly         *Node
	During              []*During
	Late                []Name
	Adopt               *Node
	MovedFrom           []Name
	MovedFromEach       []*Node // the entries of movedFrom that hold expressions
	Protect             *Node
	RetainOnDelete      *Node
	DeleteBeforeReplace *Node
	IgnoreChanges       []Name
	ReplaceOnChanges    []Name
	SecretOutputs       []Name
	Timeouts            Timeouts
	Patches             []*Patch
}

// Timeouts limit a resource's operations. Each is a duration.
type Timeouts struct{ Create, Update, Delete *Node }

// Wait holds the pauses around a resource or component.
type Wait struct {
	At                                      diag.Span
	BeforeCreate, AfterCreate, BeforeDelete *Pause
}

// Pause is a delay, then a condition to poll.
type Pause struct {
	At          diag.Span
	Delay       *Node
	Command     *Node // `until` as a script or a list of arguments
	HTTP        *Node // `until` as a URL
	Status      *Node
	Environment *Node
	Every       *Node
	Timeout     *Node
}

// During holds a resource in another state while steps of other resources run.
type During struct {
	At                     diag.Span
	Create, Update, Delete []Name
	Set                    []Field // by property path
}

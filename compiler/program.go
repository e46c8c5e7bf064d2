package compiler

import (
	"time"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/pause"
)

// Program is one stack, bound and checked. It is immutable.
type Program struct {
	Platform        string // the platform's name
	Stack           addr.Stack
	Project         string
	State           string // as written; empty for the default
	Organization    string // in Pulumi Cloud; empty for the caller's default one, and for other state
	SecretsProvider string
	Components      []*Component // in the order of the user's list
	Graph           *graph.Graph[addr.Address]
	Resources       map[addr.Address]*Resource
	Lookups         map[addr.Address]*Lookup
	Providers       map[addr.Address]*Provider // only those that the stack uses
	// Reads are the stacks that its platc:stack lookups name, sorted.
	Reads []addr.Stack
	// ReadAt has, for each of them, the place of a lookup that names it.
	ReadAt map[addr.Stack]diag.Span
	// Included are the components that others include, by the address of their Whole.
	// The Name of one is the address of its include, and its MovedFrom has those of former Wholes.
	Included map[addr.Address]*Component
	// Wholes says of each component, ordered or included, and of each include whether it has a wait.
	Wholes map[addr.Address]bool
	// Deprecations warn of its uses of the components, params and outputs that the catalog has deprecated.
	Deprecations diag.List

	catalog *Catalog
	// platform holds what platform.yaml declares, as if it were a component without a name.
	platform *placed
	placed   map[string]*placed
	nodes    map[addr.Address]*node
	vars     map[string]*node
	// matches says of each patch that might match here whether only a run can tell.
	matches map[*patch]bool
	secrets map[string]bool
}

// Component is an ordered component.
type Component struct {
	Name, Kind string // the ordered name and the catalog name
	At         diag.Span
	MovedFrom  []string
	// Definition is a digest of the catalog entry, free of positions, comments, secrets and the order of keys.
	// It needs no schema that a stack might not use, so it leaves out the text that is given to the component's
	// providers, and to a package's resources and lookups that have when or forEach. Resource.Definition has that.
	Definition string
	Outputs    []addr.Address
	HasWait    bool

	// Version is empty for the default one. VersionAt is the rule that chose it, if any did.
	Version   string
	VersionAt diag.Span
	// Listed means that the user's file orders it. OrderedBy are the others who do.
	Listed    bool
	OrderedBy []Orderer
	// Bundle means that it has `orders`.
	Bundle bool
}

// Resource is what is known of a resource before anything runs.
type Resource struct {
	Address addr.Address
	At      diag.Span
	Type    string // as written
	Token   string // in full
	// Inputs and Outputs are what the schema says of them, or nil.
	Inputs, Outputs *shape.Type
	// Provider is the zero Address for a built-in type.
	Provider addr.Address
	// Packaged marks a component from a package. Providers are those that its children get.
	Packaged  bool
	Providers []addr.Address
	// Declared are the packages that the spec has a provider of. A child of one must not use ambient credentials.
	Declared []string
	// Absent means that it is sure to have no instance. Its package is then not used: Provider may be missing from
	// Program.Providers, Token is a guess, and Definition differs from the one that it has where it exists.
	Absent bool
	// Definition is a digest of the declaration and of the patches that reach it, less their secrets.
	Definition  string
	Serial      bool
	DeleteEarly bool
	// During has unknown values where they read each. DuringOf gives those of an instance.
	During    []During
	Late      []value.Path
	MovedFrom []addr.Address
	// InstanceMoves are the old and the new address of each instance whose movedFrom has an expression.
	InstanceMoves [][2]addr.Address
	// Unmatchable are the entries of movedFrom that no object can have had as its address, such as a URN.
	Unmatchable []string
	// Repeated means that it has forEach, and Adopts that it has adopt.
	Repeated, Adopts bool
	HasWait          bool
	// LocalPaths are the charts and manifests that its package reads from disk, as far as they are known before a run.
	LocalPaths []string
	// DuringByKey has the rules of each instance. It is nil unless one of them reads each.
	DuringByKey map[string][]During
	// Rolling means `serial: rolling`. Serial is then set too.
	Rolling bool
}

// During names the resources whose steps make another hold a different state.
type During struct {
	At                     diag.Span
	Create, Update, Delete []addr.Address
	Set                    []Assignment
}

// Lookup calls a function or a method, or reads an object.
type Lookup struct {
	Address  addr.Address
	At       diag.Span
	Token    string
	Provider addr.Address
	// Absent and Outputs are as for a Resource.
	Absent  bool
	Outputs *shape.Type
}

// Calls are what a lookup asks in one run.
type Calls struct {
	// Object means that the lookup's Token is a resource type, of which each call reads an object.
	Object bool
	// Receiver is the resource of which the Token is a method, if it is one.
	Receiver      addr.Address
	SecretOutputs []string
	// Disabled means that when is false, and Keyed that the lookup has forEach.
	Disabled, Keyed bool
	// Undecided means that when, forEach or key is not known yet. There are no Calls then.
	Undecided bool
	Calls     []Call // sorted by key
	// Marks are those of when and forEach.
	Marks value.Marks
}

// Call is one instance of a lookup.
type Call struct {
	Key       string
	Arguments value.Value
	// Subject is the id of the object to read, or the resource whose method is called, or null.
	Subject value.Value
	// Sources are what its when, forEach item and key came from.
	Sources []addr.Address
}

// Provider is a configured provider. A package that is used but not declared gets one without config.
type Provider struct {
	Address addr.Address
	At      diag.Span
	Package Package
	// Unchecked means that the schema of its package could not be had.
	Unchecked bool
}

// Package names a Pulumi package, or a Terraform provider to bridge.
type Package struct {
	Name, Version, Terraform string
	Plugin                   *shape.Plugin
}

// Request asks for the package, with these types and functions described.
func (p Package) Request(tokens ...string) shape.Request {
	return shape.Request{Name: p.Name, Version: p.Version, Terraform: p.Terraform, Plugin: p.Plugin, Tokens: tokens}
}

// Expansion is a resource's instances.
type Expansion struct {
	// Deferred means that when, forEach, key, adopt or the names of the properties are not known yet;
	// WaitsFor has their sources.
	Deferred  bool
	WaitsFor  []addr.Address
	Instances []Instance // sorted by key
	// Disabled means that when is false, and Keyed that the resource has forEach.
	Disabled, Keyed bool
	// Sources are what when and forEach came from, even if there is no instance.
	Sources []addr.Address
}

// Instance is one resource to register, with patches applied.
type Instance struct {
	Address addr.Address
	// Properties is a map without the late properties. Its marks say where each part came from.
	Properties value.Value
	// Sources are what its when, forEach item, key and adopt came from.
	Sources []addr.Address
	Adopt   string
	// SecretAdopt means that Adopt must be neither shown nor stored.
	SecretAdopt bool
	Options     Options
	Waits       Waits
}

// Options map straight to Pulumi's. A nil pointer leaves the default.
type Options struct {
	Protect, RetainOnDelete, DeleteBeforeReplace *bool
	IgnoreChanges, ReplaceOnChanges              []string
	SecretOutputs                                []string
	Timeouts                                     Timeouts
}

// Timeouts limit operations. Zero leaves the default.
type Timeouts struct{ Create, Update, Delete time.Duration }

// Waits are the pauses of an instance or of a component.
type Waits struct{ BeforeCreate, AfterCreate, BeforeDelete *Pause }

// Pause is a delay, then a condition to poll.
type Pause = pause.Pause

// Assignment puts a value at a path of a resource's properties.
type Assignment struct {
	Path  value.Path
	Value value.Value
}

// Influence is one input of a stack that a node's value rests on.
type Influence struct {
	// Kind is param, var, ordered, inGroup, env, file, asset, archive or local.
	Kind string
	// Component owns a param or local.
	Component string
	Name      string
	// Value is a digest for a local, a file, an asset and an archive. It is marked secret if a secret is made from it.
	Value value.Value
	// Given and Declared are digests, without secrets, of what was written for a param and of its declaration.
	// Given is empty if the param is left to its default.
	Given, Declared string
}

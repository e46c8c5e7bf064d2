package expr

import (
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/platc/platc/internal/model/value"
)

type op uint8

const (
	opConstant    op = iota
	opReference      // path
	opVariable       // slots
	opSelect         // container, key
	opList           // items
	opMap            // key, value, key, value…
	opConditional    // condition, then, else
	opAnd
	opOr
	opOrElse   // optional, fallback: or() and orValue()
	opOptMap   // optional, body: optMap() and optFlatMap()
	opCoalesce // value, fallback
	opBind     // value, body
	opLoop     // range, filter or nil, body
	opCall
)

// node is one step of a program.
type node struct {
	op   op
	at   extent
	name string // of a function or loop
	args []*node
	// refers says that there is a reference in or below this node.
	refers bool

	constant *val
	path     []string
	depth    int // how much of the path the Scope resolves
	// optional is Ref.Optional for a reference, and not 0 for a selection that may be absent.
	optional int
	// mayLack marks the args of a list or map that are written with ?.
	mayLack  []bool
	slots    []int
	function *function
}

// typeNames are the names that type(x) is compared with.
var typeNames = map[string]ref.Val{
	"bool": types.BoolType, "bytes": types.BytesType, "double": types.DoubleType, "int": types.IntType, "list": types.ListType,
	"map": types.MapType, "null_type": types.NullType, "optional_type": types.OptionalType, "string": types.StringType, "type": types.TypeType,
}

// builder turns CEL's syntax tree into nodes, and finds the names that do not exist.
type builder struct {
	*program
	info      *ast.SourceInfo
	names     map[int]extent
	offsets   []int // the byte at which each character starts, unless the source is ASCII
	variables []variable
}

type variable struct {
	name string
	slot int
}

func (b *builder) mistake(at extent, v val) *node {
	b.mistakes = append(b.mistakes, v.located(at).err)
	return constantNode(at, unknown())
}

// enoughMistakes spares the search for what was meant, which is slow, once more names would only bury the first.
func (b *builder) enoughMistakes() bool { return len(b.mistakes) >= 20 }

func constantNode(at extent, v val) *node { return &node{at: at, constant: &v} }

func (b *builder) offset(character int32) int {
	switch i := max(int(character), 0); {
	case b.offsets == nil:
		return min(i, len(b.source))
	case i < len(b.offsets):
		return b.offsets[i]
	}
	return len(b.source)
}

// token is the extent of the token that CEL knows e by: a dot, a bracket, an operator, a name or a literal.
func (b *builder) token(e ast.Expr) extent {
	r, _ := b.info.GetOffsetRange(e.ID())
	return extent{b.offset(r.Start), b.offset(r.Stop)}
}

// name recovers the name that disguise hid from the parser.
func (b *builder) name(e ast.Expr) (string, extent) {
	at, ok := b.names[b.token(e).start]
	if !ok {
		at = b.token(e)
	}
	return strings.Trim(b.source[at.start:at.end], "`"), at
}

// closed extends an opening bracket's extent to its partner.
func (b *builder) closed(open extent) extent {
	depth := 0
	for i := open.start; i < len(b.source); i = tokenEnd(b.source, i) {
		switch b.source[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth == 0 {
				return extent{open.start, i + 1}
			}
		}
	}
	return open
}

func (b *builder) build(e ast.Expr) *node {
	switch e.Kind() {
	case ast.LiteralKind:
		v := fromCEL(e.AsLiteral())
		if v.err != nil {
			return b.mistake(b.token(e), v)
		}
		at := b.token(e)
		if strings.HasPrefix(b.source[at.start:], "-") {
			at.end = wordEnd(b.source, at.end)
		}
		return constantNode(at, v)
	case ast.IdentKind:
		return b.identifier(e)
	case ast.SelectKind:
		name, at := b.name(e)
		return b.selection(b.build(e.AsSelect().Operand()), constantNode(at, str(name)), at, false)
	case ast.ListKind:
		n := &node{op: opList, at: b.closed(b.token(e)), args: b.buildAll(e.AsList().Elements()), mayLack: make([]bool, e.AsList().Size())}
		for _, i := range e.AsList().OptionalIndices() {
			n.mayLack[i] = true
		}
		return b.finished(n)
	case ast.MapKind:
		n := &node{op: opMap, at: b.closed(b.token(e))}
		for _, field := range e.AsMap().Entries() {
			entry := field.AsMapEntry()
			n.args = append(n.args, b.build(entry.Key()), b.build(entry.Value()))
			n.mayLack = append(n.mayLack, false, entry.IsOptional())
		}
		return b.finished(n)
	case ast.CallKind:
		return b.call(e)
	}
	return b.mistake(b.token(e), failf("a name cannot be followed by {").coded(codeSyntax).helpf("write a map as {'key': value}"))
}

func (b *builder) buildAll(all []ast.Expr) []*node {
	nodes := make([]*node, len(all))
	for i, e := range all {
		nodes[i] = b.build(e)
	}
	return nodes
}

// finished widens n over its operands, and works it out now if nothing in it can vary.
func (b *builder) finished(n *node) *node {
	constant := n.function == nil || !n.function.scoped
	for _, arg := range n.args {
		if arg != nil {
			n.at = extent{min(n.at.start, arg.at.start), max(n.at.end, arg.at.end)}
			n.refers = n.refers || arg.refers
			constant = constant && arg.op == opConstant
		}
	}
	if constant && n.slots == nil && b.folded < 4*foldLimit+len(b.source)*foldCost {
		// A failure or a warning is left for later, as it may be on a branch that is never taken.
		e := evaluator{budget: foldLimit}
		v := e.eval(n)
		if b.folded += foldLimit - e.budget; v.err == nil && e.warnings == nil {
			return constantNode(n.at, v)
		}
	}
	return n
}

func (b *builder) variable(name string) (int, bool) {
	for _, v := range slices.Backward(b.variables) {
		if v.name == name {
			return v.slot, true
		}
	}
	return 0, false
}

func (b *builder) identifier(e ast.Expr) *node {
	name, at := b.name(e)
	// As in CEL, a leading dot reaches past the variables.
	if slot, ok := b.variable(name); ok && !strings.HasPrefix(e.AsIdent(), ".") {
		return &node{op: opVariable, at: at, slots: []int{slot}}
	}
	if b.inFile {
		return b.givenName(name, at)
	}
	if depth := roots[name]; depth > 0 {
		return &node{op: opReference, at: at, path: []string{name}, depth: depth, refers: true}
	}
	if t, ok := typeNames[name]; ok {
		return constantNode(at, fromCEL(t))
	}
	if b.enoughMistakes() {
		return constantNode(at, unknown())
	}
	// Whoever misspells resources seldom means the resource of a policy.
	candidates := slices.DeleteFunc(slices.Sorted(maps.Keys(roots)), func(root string) bool { return root == "resource" })
	for _, v := range b.variables {
		candidates = append(candidates, v.name)
	}
	help := suggest(name, candidates)
	switch {
	case name == strings.ToUpper(name):
		help = "for an environment variable write env('" + name + "'); for a literal ${ write $${"
	case foreignNames[name] != "":
		help = respelling(foreignNames[name])
	case help == "":
		help = "start with user, stage, self, each, vars, params, locals, lookups, resources or components; quote text; write $${ for a literal ${"
	}
	return b.mistake(at, failf("there is no name %s", name).coded(codeUnknownName).helpf("%s", help))
}

// selection builds a.b, a.?b, a[k] or a[?k]. A literal key makes a reference longer.
func (b *builder) selection(from, key *node, at extent, mayLack bool) *node {
	if from.op == opReference && key.op == opConstant && key.constant.is(value.KindString) {
		if mayLack && from.optional == 0 {
			from.optional = len(from.path)
		}
		from.path, from.at.end = append(from.path, key.constant.Text()), at.end
		return from
	}
	n := &node{op: opSelect, at: at, args: []*node{from, key}}
	if mayLack {
		n.optional = 1
	}
	return b.finished(n)
}

// maySelect builds e as a selection that may be absent, if it is a selection.
func (b *builder) maySelect(e ast.Expr) (*node, bool) {
	if e.Kind() == ast.SelectKind {
		name, at := b.name(e)
		return b.selection(b.build(e.AsSelect().Operand()), constantNode(at, str(name)), at, true), true
	}
	switch call := e.AsCall(); call.FunctionName() {
	case operators.OptSelect:
		name, at := b.name(e)
		return b.selection(b.build(call.Args()[0]), constantNode(at, str(name)), at, true), true
	case operators.Index, operators.OptIndex:
		return b.selection(b.build(call.Args()[0]), b.build(call.Args()[1]), b.closed(b.token(e)), true), true
	}
	return nil, false
}

func (b *builder) call(e ast.Expr) *node {
	call, at := e.AsCall(), b.token(e)
	if b.source[at.start:at.end] == "(" {
		return b.namedCall(e)
	}
	n := &node{op: opCall, at: at, name: call.FunctionName()}
	switch n.name {
	case operators.OptSelect, operators.OptIndex:
		n, _ = b.maySelect(e)
		return n
	case operators.Index:
		return b.selection(b.build(call.Args()[0]), b.build(call.Args()[1]), b.closed(at), false)
	case operators.Conditional:
		n.op = opConditional
	case operators.LogicalAnd:
		n.op = opAnd
	case operators.LogicalOr:
		n.op = opOr
	default:
		n.function, n.name = functions()[n.name], b.source[at.start:at.end]
	}
	n.args = b.buildAll(call.Args())
	return b.finished(n)
}

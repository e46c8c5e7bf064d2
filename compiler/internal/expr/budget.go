package expr

import (
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// A Budget is what the expressions of one order file may cost together. Whoever writes a component can run anything,
// so there the limit on each value only catches slips. An order is untrusted: it gets that much for the whole file,
// and pays the surcharges below for work that is slow for its size.
//
// The zero Budget is full. One serves to compile a file, and one for each evaluation of a stack. It is not safe for concurrent use.
type Budget struct {
	// Finding references evaluates conditions again, and has an account of its own so that nothing is paid for twice.
	values, references account
	// refusal is where the budget ran out. It is the answer to all that is asked later.
	refusal diag.List
	// programs are those that the file has paid to compile.
	programs map[string]*program
	// skipped are the scalars that it could not pay for. Aliases may bring each many times.
	skipped map[*spec.Node]bool
}

type account struct {
	spent int
	// last is what each template cost. A run evaluates one again as more becomes known, and only the last time counts.
	last map[*Template]int
}

func (a *account) spend(cost int) bool {
	a.spent = min(a.spent+min(cost, costLimit+1), 4*costLimit)
	return a.spent <= costLimit
}

// charged gives an evaluator for a template. done must be called after it.
func (a *account) charged(t *Template, e *evaluator) (done func()) {
	if a.last == nil {
		a.last = map[*Template]int{}
	}
	if a.spent <= costLimit {
		a.spent -= a.last[t]
	}
	e.account = a
	return func() { a.last[t] = e.spent }
}

func (b *Budget) refuse(at diag.Span) {
	if b.refusal == nil {
		d := diag.Errorf(at, codeCost, "the expressions of this order file take too much work or memory").
			Helpf("they share one limit, and it ran out here; write the values out, or have the component compute them")
		d.Subject = diag.OverBudget
		b.refusal.Add(d)
	}
}

// Compile is Compile for a part of the file. Each alias counts as a copy.
func (b *Budget) Compile(n *spec.Node) (*Template, diag.List) {
	if b.programs == nil {
		b.programs, b.skipped = map[string]*program{}, map[*spec.Node]bool{}
	}
	c := compiler{budget: b}
	t := c.compile(n)
	if b.refusal != nil && !t.Constant() {
		return t, b.refusal
	}
	return t, c.mistakes
}

// covers pays for going through a scalar that holds ${, as the compiler does several times.
func (b *Budget) covers(text string) bool { return b == nil || b.values.spend(len(text)*scanCost) }

// program compiles one expression of a scalar. It is nil if the budget does not cover that.
func (b *Budget) program(source string) *program {
	if b == nil {
		return programFor(wording{source: source})
	}
	p := b.programs[source]
	if p == nil && b.values.spend(len(source)*parseCost) {
		p = programFor(wording{source: source})
		b.programs[source] = p
		b.values.spend(p.folded)
	}
	if p == nil || !b.values.spend(holeCost+len(source)*stepCost+len(p.mistakes)*mistakeCost) {
		return nil
	}
	return p
}

const (
	// parseCost is for each byte of an expression, and holeCost for each use of one.
	parseCost   = 96
	scanCost    = 12
	holeCost    = 512
	mistakeCost = 16 << 10
	// failureCost is for a failure, which || or exists may hide and go on.
	failureCost = 1 << 10
)

// surcharge pays what only an order is asked for.
func (e *evaluator) surcharge(count, cost int) bool {
	return e.account == nil || e.spendEach(count, cost)
}

// surchargeParts pays for each part of a value that has been weighed. A part costs more the deeper it lies,
// as its path and its indentation do.
func (e *evaluator) surchargeParts(v value.Value, cost int) bool {
	if e.account == nil {
		return true
	}
	if !e.spend(cost) {
		return false
	}
	if v = v.Unmarked(); v.Kind() == value.KindList {
		for i := range v.Len() {
			if !e.surchargeParts(v.Item(i), cost+depthCost) {
				return false
			}
		}
	}
	for _, field := range v.Unordered() {
		if !e.surchargeParts(field, cost+depthCost) {
			return false
		}
	}
	return true
}

const depthCost = 8

// surchargeCall is for the arguments of a function that reads them whole.
func (e *evaluator) surchargeCall(name string, args []val) bool {
	if e.account == nil {
		return true
	}
	perPart, perByte := 2*stepCost, 0
	switch text := args[0].Text(); name {
	case "toYaml", "yaml.encode":
		perPart, perByte = 8*itemCost, 16
	case "toJson", "json.encode", "format", "strings.quote":
		perPart, perByte = itemCost, 4
	case "fromJson", "json.parse", "fromYaml", "fromYamlAll", "yaml.parse":
		parts := 8
		for _, mark := range ",:-?[{\n" {
			parts += strings.Count(text, string(mark))
		}
		return e.spendEach(parts, 3*itemCost) && e.spendEach(len(text), 4)
	case "charAt", "substring", "reverse", "lowerAscii", "upperAscii", "indexOf", "lastIndexOf", "size", "replace", "duration", "timestamp", "distinct":
		perByte = 3
	case "sets.contains", "sets.equivalent", "sets.intersects", "hasAll", "hasAny", "hasOnly", "hasExactly":
		if !e.spendEach(args[0].Len(), args[1].Bulk(costLimit)/2) || !e.spendEach(args[1].Len(), args[0].Bulk(costLimit)/2) {
			return false
		}
	default:
		// A time zone is read from the disk.
		if strings.HasPrefix(name, "get") && len(args) > 1 {
			perPart = 8 << 10
		}
	}
	for _, arg := range args {
		if !e.surchargeParts(arg.Value, perPart) || perByte > 0 && !e.spendEach(arg.Bulk(e.budget), perByte) {
			return false
		}
	}
	return true
}

// surchargeGroup is for vars or components as a whole, which are so many levels of names.
func (e *evaluator) surchargeGroup(group value.Value, levels int) bool {
	if e.account == nil || levels == 0 {
		return true
	}
	for _, member := range group.Unordered() {
		if !e.surchargeGroup(member, levels-1) {
			return false
		}
	}
	return e.spendEach(group.Len()+1, 4*itemCost)
}

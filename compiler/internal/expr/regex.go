package expr

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/value"
)

// The length of a pattern says little of its work: a{1000} is a thousand instructions, all of which may be alive
// at each character, and finding every match of a*b|a reads the rest of the text once for each. Package regexp
// cannot be stopped midway, so a search is first walked through here, step by step, and paid for as it goes.

// pattern is a regular expression that has been paid for.
type pattern struct {
	program *syntax.Prog
	regexp  *regexp.Regexp
	// cost is that of compiling it.
	cost int
	// visited has, for each instruction, the last turn in which a walk came by.
	visited []int
	turn    int
}

// foldedRange finds the end of a range that may span thousands of letters, which (?i) goes through one by one.
var foldedRange = regexp.MustCompile(`-(?:\\x\{|[^\x00-\x7f])`)

// pattern compiles the source once for each evaluator. What it returns matters only if it failed.
func (e *evaluator) pattern(name, source string) (*pattern, val) {
	if p := e.patterns[source]; p != nil {
		return p, val{}
	}
	const classCost, rangeCost = 64 << 10, 1 << 20
	before := e.budget
	if !e.spendEach(len(source), itemCost) || !e.spendEach(strings.Count(source, `\p`)+strings.Count(source, `\P`), classCost) ||
		strings.Contains(source, "(?") && !e.spendEach(len(foldedRange.FindAllStringIndex(source, -1)), rangeCost) {
		return nil, tooCostly()
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, failf("%s failed: %s", name, shortened(err.Error()))
	}
	if !e.spendEach(instructions(tree), 4*itemCost) {
		return nil, tooCostly()
	}
	p := &pattern{cost: before - e.budget}
	if p.program, err = syntax.Compile(tree.Simplify()); err == nil {
		p.regexp, err = regexp.Compile(source)
	}
	if err != nil {
		return nil, failf("%s failed: %s", name, shortened(err.Error()))
	}
	if p.visited = make([]int, len(p.program.Inst)); e.patterns == nil {
		e.patterns = map[string]*pattern{}
	}
	e.patterns[source] = p
	return p, val{}
}

// instructions estimates the size of the compiled form. A large class of characters counts for several.
func instructions(tree *syntax.Regexp) int {
	size := 1 + len(tree.Rune)
	if tree.Op == syntax.OpCharClass {
		size = 1 + len(tree.Rune)/32
	}
	for _, sub := range tree.Sub {
		size += instructions(sub)
	}
	return min(size*max(tree.Min, tree.Max, 1), costLimit)
}

// walk is one search, without its groups.
type walk struct {
	*pattern
	steps int
	// context says which of ^, $ and \b hold at the place that has been reached.
	context syntax.EmptyOp
}

// follow adds the instructions that pc leads to without reading, in the order of their priority.
func (w *walk) follow(alive []uint32, pc uint32) []uint32 {
	for w.visited[pc] != w.turn {
		w.visited[pc] = w.turn
		w.steps++
		switch inst := &w.program.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			alive, pc = w.follow(alive, inst.Out), inst.Arg
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^w.context == 0 {
				pc = inst.Out
			}
		case syntax.InstNop, syntax.InstCapture:
			pc = inst.Out
		case syntax.InstFail:
		default:
			return append(alive, pc)
		}
	}
	return alive
}

// search gives the end of the first match from an offset on, or -1. It gives up after so many steps.
func (w *walk) search(text string, from, most int) (end int) {
	var alive, advanced []uint32
	previous := rune(-1)
	if from > 0 {
		previous, _ = utf8.DecodeLastRuneInString(text[:from])
	}
	anchored := w.program.StartCond()&syntax.EmptyBeginText != 0
	end = -1
	for at := from; w.steps <= most; {
		r, size := utf8.DecodeRuneInString(text[at:])
		if size == 0 {
			r = -1
		}
		w.turn++
		w.context, alive = syntax.EmptyOpContext(previous, r), alive[:0]
		for _, pc := range advanced {
			alive = w.follow(alive, pc)
		}
		if end < 0 {
			alive = w.follow(alive, uint32(w.program.Start))
		}
		advanced = advanced[:0]
		for _, pc := range alive {
			inst := &w.program.Inst[pc]
			if inst.Op == syntax.InstMatch {
				end = at
				break // the rest have a lower priority
			}
			if inst.MatchRune(r) {
				advanced = append(advanced, inst.Out)
			}
		}
		if size == 0 || len(advanced) == 0 && (end >= 0 || anchored) {
			break
		}
		previous, at = r, at+size
	}
	return end
}

// affordSearch pays for finding the first match or all of them, and for each match what is made of it.
func (e *evaluator) affordSearch(p *pattern, text string, all bool, stepPrice, matchPrice int) bool {
	for from := 0; from <= len(text); {
		w := walk{pattern: p}
		end := w.search(text, from, e.budget/stepPrice)
		if !e.spendEach(w.steps, stepPrice) || end >= 0 && !e.spend(matchPrice) {
			return false
		}
		if end < 0 || !all {
			break
		}
		if end == from {
			_, size := utf8.DecodeRuneInString(text[from:])
			end += max(size, 1)
		}
		from = end
	}
	return true
}

// searchPrice is what one step of a search costs: the walk here, and then the real one.
const searchPrice = 6

func matches(e *evaluator, name string, args []val) val {
	if !args[0].is(value.KindString) || !args[1].is(value.KindString) {
		return mismatch(name, args...)
	}
	p, failed := e.pattern(name, args[1].Text())
	if failed.err != nil {
		return failed
	}
	// A component may search a large file, where package regexp skips most of the text.
	price := 1
	if e.account != nil {
		price = searchPrice
	}
	if !e.affordSearch(p, args[0].Text(), false, price, 0) {
		return tooCostly()
	}
	return boolean(p.regexp.MatchString(args[0].Text()))
}

// metered pays ahead for one of CEL's regex functions, which compile their pattern on every call.
func metered(search operation) operation {
	return func(e *evaluator, name string, args []val) val {
		if !args[0].is(value.KindString) || !args[1].is(value.KindString) {
			return mismatch(name, args...)
		}
		p, failed := e.pattern(name, args[1].Text())
		if failed.err != nil {
			return failed
		}
		text, groups := args[0].Text(), p.program.NumCap
		matchPrice := 2*itemCost + 8*groups
		if len(args) > 2 {
			// Each \1 in the replacement may bring all of a match.
			replacement := args[2].Text()
			if matchPrice += 4 * len(replacement); !e.spendEach(strings.Count(replacement, `\`), len(text)) {
				return tooCostly()
			}
		}
		if !e.spend(p.cost) || !e.affordSearch(p, text, name != "regex.extract", searchPrice+groups/2, matchPrice) {
			return tooCostly()
		}
		return search(e, name, args)
	}
}

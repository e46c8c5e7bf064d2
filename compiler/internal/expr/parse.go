package expr

import (
	"strings"
	"sync"
	"unicode/utf8"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/parser"
)

// program is a compiled expression. It knows nothing of files, so every use of the same text shares it.
type program struct {
	wording
	root     *node
	slots    int     // how many variables its loops and bindings declare
	calls    []*node // see Template.Calls
	mistakes []*failure

	callsSecret bool
	// folded is what its constants cost to work out.
	folded int
	// given are the names that it reads, if it is inFile.
	given []given
}

// wording is all that a program is made from.
type wording struct {
	source string
	// inFile is set for an expression in a file that template() fills in.
	inFile bool
}

// whole is the expression with its ${ and }.
func (p *program) whole() extent { return extent{-2, len(p.source) + 1} }

var celParser = sync.OnceValue(func() *parser.Parser {
	// There are no macros: loops are kept as they were written, so that their results can be partly known.
	p, err := parser.NewParser(parser.EnablePrattParser(true), parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
	if err != nil {
		panic(err)
	}
	return p
})

// cacheLimit bounds the bytes of source whose programs are kept.
const cacheLimit = 1 << 20

var cache struct {
	sync.Mutex
	programs map[wording]*program
	size     int
}

func programFor(w wording) *program {
	cache.Lock()
	p := cache.programs[w]
	cache.Unlock()
	if p != nil {
		return p
	}
	p = parse(wording{strings.Clone(w.source), w.inFile})
	cache.Lock()
	defer cache.Unlock()
	if cache.size += len(w.source); cache.programs == nil || cache.size > cacheLimit {
		cache.programs, cache.size = map[wording]*program{}, len(w.source)
	}
	cache.programs[p.wording] = p
	return p
}

func parse(w wording) *program {
	source := w.source
	if root := plainReference(source); root != nil && !w.inFile {
		return &program{wording: w, root: root}
	}
	b := builder{program: &program{wording: w}}
	switch {
	case strings.TrimSpace(source) == "":
		b.mistake(b.whole(), failf("this expression is empty").coded(codeSyntax).helpf("put an expression in it, or write $${ for a literal ${"))
		return b.program
	case !utf8.ValidString(source):
		b.mistake(b.whole(), failf("this expression is not UTF-8 text").coded(codeSyntax).helpf("save the file as UTF-8"))
		return b.program
	}
	if utf8.RuneCountInString(source) < len(source) {
		for i := range source {
			b.offsets = append(b.offsets, i)
		}
	}
	var masked string
	masked, b.names = disguise(source)
	text := common.NewTextSource(masked)
	tree, errs := celParser().Parse(text)
	if all := errs.GetErrors(); len(all) > 0 {
		// The first is the cause; the rest come from the parser finding its feet.
		offset, ok := text.LocationOffset(all[0].Location)
		b.syntaxError(all[0].Message, b.offset(offset), ok && offset >= 0)
		return b.program
	}
	b.info = tree.SourceInfo()
	b.root = b.build(tree.Expr())
	return b.program
}

// plainReference reads the commonest expression, names joined by dots, at a fraction of the parser's cost.
func plainReference(source string) *node {
	path := strings.Split(source, ".")
	if roots[path[0]] == 0 {
		return nil
	}
	for _, name := range path[1:] {
		if name == "" || !isLetter(name[0]) || nameEnd(name, wordEnd(name, 0)) < len(name) {
			return nil
		}
	}
	return &node{op: opReference, at: extent{0, len(source)}, path: path, depth: roots[path[0]], refers: true}
}

func (b *builder) syntaxError(message string, start int, placed bool) {
	message = strings.TrimPrefix(message, "Syntax error: ")
	at, help := b.whole(), "see docs/expressions.md for the syntax, or write $${ for a literal ${"
	switch {
	case !placed:
	case start >= len(b.source):
		message = "it ends too early"
	default:
		first, size := utf8.DecodeRuneInString(b.source[start:])
		at = extent{start, max(tokenEnd(b.source, start), start+size)}
		token := b.source[at.start:at.end]
		message = strings.ReplaceAll(message, "'"+strings.Repeat("_", len(token))+"'", "'"+token+"'")
		switch {
		case strings.ContainsRune("‘’“”", first):
			help = "replace the curly quotes with straight ones"
		case first == '$':
			help = "inside ${…}, write names without another ${…}"
		case token == "for" || strings.HasPrefix(strings.TrimLeft(b.source, "[{ "), "for "):
			help = respelling("list.map(x, …), or map.transformMap(k, v, …)")
		case first == '=':
			help = "compare with =="
		case token == "and" || token == "or":
			help = "write && for and, || for or"
		}
	}
	b.mistake(at, failf("this expression cannot be read: %s", shortened(message)).coded(codeSyntax).helpf("%s", help))
}

package compiler

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// fingerprint is a digest of what was written, free of positions, comments and the order of keys.
type fingerprint struct {
	// public leaves out all that may be secret, so that no guess can be checked against it. full leaves out nothing.
	public, full [sha256.Size]byte
	// hidden are the scalars that a schema or a secret param calls secret. No error may show their lines.
	hidden []*spec.Node
	sinks  []sink
}

// sink is an expression whose result is made secret. So is, in effect, whatever it reads.
type sink struct {
	*source
	// sure is false where no schema was asked, so that the result only might be secret.
	sure bool
	// onlyWords means that mentionsSecret matched, but that there is no call.
	onlyWords bool
}

func (f *fingerprint) String() string { return hex.EncodeToString(f.public[:16]) }

func (f *fingerprint) hidesAnything() bool { return f.public != f.full }

// secrecy says which parts of a source are secret.
type secrecy struct {
	all bool
	of  *shape.Type
	// unsure means that no schema was asked, so any text may be secret.
	unsure bool
	// digestOnly keeps the parts out of the public digest, but lets errors show them. See mentionsSecret.
	digestOnly bool
}

func (r secrecy) at(path value.Path) secrecy {
	for _, segment := range path {
		t := r.of.Resolved()
		switch {
		case t == nil:
			return r
		case t.Kind == shape.Union:
			r.all, r.of = r.all || holdsSecret(t, map[*shape.Type]bool{}), nil
		case segment.IsIndex:
			r.of = t.Elem
		default:
			r.of, _ = t.Field(segment.Key)
		}
		r.all = r.all || r.of.IsSecret()
	}
	return r
}

func holdsSecret(t *shape.Type, seen map[*shape.Type]bool) bool {
	if t.IsSecret() {
		return true
	}
	if t = t.Resolved(); t == nil || seen[t] {
		return false
	}
	seen[t] = true
	for _, field := range t.Fields {
		if holdsSecret(field, seen) {
			return true
		}
	}
	return holdsSecret(t.Elem, seen) || slices.ContainsFunc(t.Options, func(option *shape.Type) bool { return holdsSecret(option, seen) })
}

var (
	// mentionsSecret also matches words such as "${user} has a secret (see the wiki)". It decides what digests
	// leave out, and stacks have stored those, so it must stay as it is. What an error may show is decided
	// from the expression's tree.
	mentionsSecret = regexp.MustCompile(`(?s)\$\{.*\bsecret\s*\(`)
	// namesOnly is one expression without a literal, other than the name of a variable or file.
	namesOnly = regexp.MustCompile(`^\$\{(?:(?:env|file)\('[^']*'\)|[A-Za-z_][\w-]*|[\s.?(),])*\}$`)
)

// printer builds a fingerprint.
type printer struct {
	public, full []byte
	// muted counts the secrets that it is inside of.
	muted  int
	hidden []*spec.Node
	sinks  []sink
	wholes []sink
}

func (p *printer) text(parts ...string) {
	for _, part := range parts {
		p.full = append(binary.AppendUvarint(p.full, uint64(len(part))), part...)
		if p.muted == 0 {
			p.public = append(binary.AppendUvarint(p.public, uint64(len(part))), part...)
		}
	}
}

// mute leaves what is printed out of the public digest, until the result is called.
func (p *printer) mute(secret bool) (unmute func()) {
	if !secret {
		return func() {}
	}
	p.text("secret")
	p.muted++
	return func() { p.muted-- }
}

func (p *printer) add(f *fingerprint) {
	p.full = append(p.full, f.full[:]...)
	if p.muted == 0 {
		p.public = append(p.public, f.public[:]...)
	}
	p.hidden, p.sinks = append(p.hidden, f.hidden...), append(p.sinks, f.sinks...)
}

func (p *printer) done() *fingerprint {
	return &fingerprint{public: sha256.Sum256(p.public), full: sha256.Sum256(p.full), hidden: p.hidden, sinks: p.sinks}
}

func (p *printer) value(v value.Value) {
	defer p.mute(v.IsSecret())()
	// The spelling of a number or boolean is in its Text. That of a string is only whether it has quotes.
	unquoted := v.Kind() == value.KindString && shape.SpellingMatters(v)
	p.text(v.Kind().String(), strconv.Itoa(v.Len()), strconv.FormatBool(unquoted))
	switch v = v.Unmarked(); v.Kind() {
	case value.KindList:
		for _, item := range v.Items() {
			p.value(item)
		}
	case value.KindMap, value.KindResource:
		for _, key := range v.Keys() {
			p.text(key)
			p.value(v.Get(key))
		}
		if implied := v.Implied(); implied.Len() > 0 {
			p.text("implied")
			p.value(implied)
		}
	case value.KindNull:
	default:
		p.text(v.Text())
	}
}

func (p *printer) source(s *source, rule secrecy) {
	if s == nil {
		p.text("none")
		return
	}
	p.node(s, s.node, nil, rule)
}

func (p *printer) sources(all ...*source) {
	for _, s := range all {
		p.source(s, secrecy{})
	}
}

func (p *printer) node(s *source, n *spec.Node, path value.Path, rule secrecy) {
	if n.Kind == spec.Scalar {
		p.scalar(s, n, path, rule)
		return
	}
	defer p.mute(rule.all)()
	p.text(strconv.Itoa(int(n.Kind)), strconv.Itoa(len(n.Items)+len(n.Fields)))
	for i, item := range n.Items {
		inner := path.Nth(i)
		p.node(s, item, inner, rule.at(inner[len(path):]))
	}
	for _, field := range slices.SortedFunc(slices.Values(n.Fields), func(a, b spec.Field) int { return cmp.Compare(a.Text, b.Text) }) {
		inner := path.Child(field.Text)
		p.text(field.Text)
		p.node(s, field.Value, inner, rule.at(inner[len(path):]))
	}
}

func (p *printer) scalar(s *source, n *spec.Node, path value.Path, rule secrecy) {
	text := n.Value.Text()
	classified, mentioned := rule.all, false
	if strings.Contains(text, "${") {
		classified, mentioned = classified || holdsSecret(rule.of, map[*shape.Type]bool{}), mentionsSecret.MatchString(text)
		if classified || mentioned || rule.unsure {
			// A part under a key that is itself an expression has no path, so the whole stands in for it.
			p.addSink(sink{source: cmp.Or(s.part(path, n), s), sure: classified || mentioned, onlyWords: !classified && !rule.unsure}, s)
		}
	}
	byRule := classified || rule.unsure && n.Value.Kind() != value.KindBool
	hide := (byRule || mentioned) && !namesOnly.MatchString(text)
	if hide && byRule && !rule.digestOnly {
		p.hidden = append(p.hidden, n)
	}
	p.value(n.Value.Marked(value.Marks{Secret: hide}))
}

// addSink takes the whole source only once, however many parts it stands in for. onlyWords is still to be confirmed.
func (p *printer) addSink(found sink, whole *source) {
	if found.source == whole {
		if slices.Contains(p.wholes, found) {
			return
		}
		p.wholes = append(p.wholes, found)
	}
	found.onlyWords = found.onlyWords && len(found.SecretCalls()) == 0
	p.sinks = append(p.sinks, found)
}

// forEachList prints a list of forEach so that moving its items about changes nothing.
func (p *printer) forEachList(s *source, rule secrecy) {
	if s.node.Kind != spec.List {
		p.source(s, rule)
		return
	}
	items := make([]*fingerprint, len(s.node.Items))
	for i, n := range s.node.Items {
		var item printer
		item.node(s, n, value.Path{}.Nth(i), rule)
		items[i] = item.done()
	}
	slices.SortFunc(items, func(a, b *fingerprint) int {
		return cmp.Or(bytes.Compare(a.public[:], b.public[:]), bytes.Compare(a.full[:], b.full[:]))
	})
	p.text("items", strconv.Itoa(len(items)))
	for _, item := range items {
		p.add(item)
	}
}

func (p *printer) settings(settings []setting, rule secrecy) {
	p.text(strconv.Itoa(len(settings)))
	for _, s := range settings {
		p.text(s.path.String())
		p.source(s.source, rule.at(s.path))
	}
}

func (p *printer) set(items []string) {
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	p.text(strconv.Itoa(len(items)))
	p.text(items...)
}

func (p *printer) names(lists ...[]spec.Name) {
	for _, names := range lists {
		p.set(texts(names))
	}
}

func (p *printer) dependencies(dependencies []dependency) {
	var names []string
	for _, d := range dependencies {
		names = append(names, strconv.Itoa(int(d.kind))+" "+d.name)
	}
	p.set(names)
}

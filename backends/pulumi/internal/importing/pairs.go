package importing

import (
	"cmp"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

// An entry and a vacancy of one type are a pair if anything speaks for them. A pair is a match only if it beats
// every other pair that has its entry or its vacancy. What speaks for it, from the strongest:
//
//	the object's name   both give the same `name`, or `metadata.name` and namespace
//	properties          the entry has all that the vacancy gives
//	clues               it has all the clues of the other pair, and more: words of names, the key, the provider
//
// Two pairs that each have a clue which the other lacks are a tie, and a tie is for the user to decide.

// candidate is an entry, with what is compared of it.
type candidate struct {
	*entry
	label           label
	inputs, outputs value.Value
	called          objectName
}

func candidateOf(e *entry) *candidate {
	c := &candidate{entry: e, label: labelOf(e), inputs: property.Visible(e.object.Inputs), outputs: property.Visible(e.object.Outputs)}
	c.called = objectNameIn(c.outputs)
	c.called.name = cmp.Or(objectNameIn(c.inputs).name, c.called.name)
	return c
}

// objectName is what an object is called in the world. Either part is empty where there is none, or it is not known.
type objectName struct{ name, namespace string }

func objectNameIn(properties value.Value) objectName {
	if metadata := properties.Get("metadata"); metadata.Get("name").Text() != "" {
		properties = metadata
	}
	return objectName{properties.Get("name").Text(), properties.Get("namespace").Text()}
}

// opening is a vacancy, with what is compared of it.
type opening struct {
	*preview.Vacancy
	label  label
	ofType []string
	known  bool
	called objectName
	// settings are those of its provider.
	settings value.Value
	// ready means that its provider can be given an entry.
	ready bool
}

func openingOf(v *preview.Vacancy, ready bool) *opening {
	return &opening{
		Vacancy: v, label: labelOfVacancy(v), ofType: wordsOf(v.URN.Type().Name().String()), known: v.Properties.Known(), ready: ready,
		called: objectNameIn(v.Properties), settings: settingsOf(v.Config),
	}
}

type pair struct {
	old *candidate
	new *opening
	// byOld and byNew are the same clues, with the words counted in the entry's label and in the vacancy's.
	byOld, byNew clues
	// given counts the values that agree.
	given int
	// otherName means that the vacancy gives the object another name than it has.
	sameName, otherName bool
	agrees              bool
	// namesake means that one's label holds the other's name.
	namesake bool
}

func compare(old *candidate, v *opening) pair {
	p := pair{old: old, new: v, byOld: old.label.shared(v.label, v.ofType), byNew: v.label.shared(old.label, v.ofType), agrees: true}
	named := p.byNew&^sameProvider != 0 && !old.label.rekeyed(v.label)
	p.namesake = named && (old.label.within(v.label, v.ofType) || v.label.within(old.label, v.ofType))
	if n, ok := agreement(v.settings, old.config); ok && (n > 0 || old.config.Len() == 0) {
		p.byOld, p.byNew = p.byOld|sameConfig, p.byNew|sameConfig
	}
	for key, wanted := range v.Properties.Unordered() {
		n, ok := agreement(wanted, old.inputs.Get(key))
		if !ok {
			n, ok = agreement(wanted, old.outputs.Get(key))
		}
		if p.given += n; !ok {
			p.agrees, p.given = false, 0
			break
		}
	}
	if wanted, has := v.called, old.called; wanted.name != "" && has.name != "" {
		p.sameName = wanted.name == has.name && (wanted.namespace == has.namespace || wanted.namespace == "" || has.namespace == "")
		p.otherName = !p.sameName
	}
	return p
}

// agreement reports whether an object has all that is wanted, and counts the values that were compared.
// It is lenient where providers are: with the sequence of a list, the type of a scalar, and an empty value for none.
func agreement(wanted, has value.Value) (n int, ok bool) {
	switch kind := wanted.Kind(); {
	case kind == value.KindNull || kind == value.KindUnknown || kind == value.KindResource || wanted.LooksSpecial():
		return 0, true
	case kind == value.KindMap:
		for key, field := range wanted.Unordered() {
			more, ok := agreement(field, has.Get(key))
			if n += more; !ok {
				return 0, false
			}
		}
		return n, true
	case kind == value.KindList:
		if wanted.Len() != has.Len() {
			return 0, false
		}
		items := has.Items()
		for _, item := range wanted.Items() {
			more := 0
			if !slices.ContainsFunc(items, func(other value.Value) bool { more, ok = agreement(item, other); return ok }) {
				return 0, false
			}
			n += more
		}
		return n, true
	case has.IsNull():
		return 0, slices.Contains([]string{"", "false", "0"}, wanted.Text())
	default:
		return 1, wanted.Text() == has.Text()
	}
}

func (p *pair) strong() bool { return p.sameName || p.agrees }

// stage says how long a match waits. One of a later stage is made only when a survey has given none of an earlier one,
// since each match makes more values known.
func (p *pair) stage() int {
	switch {
	case !p.new.ready:
		return 3
	case !p.new.known:
		return 2
	case !p.strong():
		return 1
	default:
		return 0
	}
}

func (p *pair) basis() string {
	switch {
	case p.agrees && p.given > 0 && p.namesake:
		return "by properties and name"
	case p.agrees && p.given > 0:
		return "by properties"
	case p.sameName || p.namesake:
		return "by name"
	default:
		return "by type"
	}
}

// contest holds the pairs of the entries and vacancies that are still free.
type contest struct {
	ofOld map[*candidate][]*pair
	ofNew map[*opening][]*pair
}

// newContest takes the entries that are free, and those that have an address already.
func newContest(free, taken []*candidate, openings []*opening, sameKind func(was, now string) bool) *contest {
	c := &contest{ofOld: map[*candidate][]*pair{}, ofNew: map[*opening][]*pair{}}
	byType := map[string][]*opening{}
	for _, v := range openings {
		byType[string(v.URN.Type())] = append(byType[string(v.URN.Type())], v)
	}
	for typ, openings := range byType {
		other := func(old *candidate) bool { return !sameKind(string(old.object.Type), typ) }
		free, taken := slices.DeleteFunc(slices.Clone(free), other), slices.DeleteFunc(slices.Clone(taken), other)
		sole := len(free) == 1 && len(openings) == 1 && len(taken) == 0
		for _, v := range openings {
			for _, old := range free {
				if p := compare(old, v); p.strong() || p.namesake || sole && !p.otherName {
					c.ofOld[old], c.ofNew[v] = append(c.ofOld[old], &p), append(c.ofNew[v], &p)
				}
			}
		}
	}
	return c
}

// beats compares two pairs that have their entry or their vacancy in common.
func (c *contest) beats(p, q *pair) bool {
	mine, theirs := p.byOld, q.byOld
	if p.new == q.new {
		mine, theirs = p.byNew, q.byNew
	}
	switch {
	case p.sameName != q.sameName:
		return p.sameName
	case p.agrees != q.agrees:
		return p.agrees && (p.namesake || !c.strands(q, p))
	case mine != theirs:
		return mine.includes(theirs)
	default:
		// To spell out a default is no evidence. But the vacancy that says less may be another entry's, or not known yet.
		return p.given > q.given && (p.new == q.new || !q.new.known || c.hasOther(q))
	}
}

// hasOther reports whether another entry fits the pair's vacancy.
func (c *contest) hasOther(p *pair) bool {
	return slices.ContainsFunc(c.ofNew[p.new], func(q *pair) bool { return q != p && q.strong() })
}

// strands reports whether choosing the other pair would leave a namesake with nothing. A slip in the spec looks so:
// db.password has the wrong length, and its old entry has that of cache.password.
func (c *contest) strands(p, other *pair) bool {
	rest := c.ofOld[p.old]
	if p.old == other.old {
		rest = c.ofNew[p.new]
	}
	return p.namesake && !p.otherName && !slices.ContainsFunc(rest, (*pair).strong)
}

// best is the pair that beats all the others, or nil.
func (c *contest) best(pairs []*pair) *pair {
	if leaders := c.leaders(pairs); len(leaders) == 1 {
		return leaders[0]
	}
	return nil
}

// leaders are the strongest pair, and those that it does not beat.
func (c *contest) leaders(pairs []*pair) (leaders []*pair) {
	var first *pair
	for _, p := range pairs {
		if first == nil || c.beats(p, first) {
			first = p
		}
	}
	for _, p := range pairs {
		if p == first || !c.beats(first, p) {
			leaders = append(leaders, p)
		}
	}
	return leaders
}

// decide takes the matches of the earliest stage that has any out of the contest. Each may leave another without rivals.
func (c *contest) decide(taken []*candidate) (matches []*pair) {
	for stage := 0; stage <= 3 && len(matches) == 0; stage++ {
		for found := c.winners(stage, taken); len(found) > 0; found = c.winners(stage, taken) {
			c.remove(found)
			for _, p := range found {
				matches, taken = append(matches, p), append(slices.Clip(taken), p.old)
			}
		}
	}
	return matches
}

func (c *contest) winners(stage int, taken []*candidate) (found []*pair) {
	for _, pairs := range c.ofNew {
		if p := c.best(pairs); p != nil && p.stage() == stage && c.best(c.ofOld[p.old]) == p && !onlyLeftOver(p, taken) {
			found = append(found, p)
		}
	}
	return found
}

// onlyLeftOver tells a pair whose keys differ, and that no property sets apart from its siblings. Of the passwords
// a and b, with a and c in the spec, b is not c for being the last.
func onlyLeftOver(p *pair, taken []*candidate) bool {
	old, now := p.old.label, p.new.label
	return (old.rekeyed(now) || old.keyNotIn(now) || now.keyNotIn(old)) && !p.sameName && slices.ContainsFunc(taken, func(sibling *candidate) bool {
		return sibling.object.Type == p.old.object.Type && compare(sibling, p.new).agrees
	})
}

func (c *contest) remove(matches []*pair) {
	for _, p := range matches {
		delete(c.ofOld, p.old)
		delete(c.ofNew, p.new)
	}
	for old, pairs := range c.ofOld {
		c.ofOld[old] = slices.DeleteFunc(pairs, func(p *pair) bool { return c.ofNew[p.new] == nil })
	}
	for v, pairs := range c.ofNew {
		c.ofNew[v] = slices.DeleteFunc(pairs, func(p *pair) bool { return c.ofOld[p.old] == nil })
	}
}

// possible lists the addresses that an entry may have, if nothing has decided between them.
func (c *contest) possible(old *candidate) (addresses []string) {
	for _, p := range c.leaders(c.ofOld[old]) {
		addresses = append(addresses, p.new.Address)
	}
	slices.Sort(addresses)
	return addresses
}

package importing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/internal/migration"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/words"
)

// A map, or an ADDRESS=ID, names what the source or the stack does not have.
const codeImport diag.Code = "bad-import"

const mapHelp = "write the matching with `--out MAP`, edit it, and give it back with `--map MAP`"

// byID is the source of ADDRESS=ID. Its entries get their objects from a survey.
func byID(ids map[string]string) *source {
	found := &source{retire: func([]*entry) []string { return nil }}
	for _, address := range slices.Sorted(maps.Keys(ids)) {
		found.entries = append(found.entries, &entry{alias: address})
	}
	return found
}

// readMap settles the entries that need no address, and gives the choices for others by address.
func (r *run) readMap() (map[string]chosen, error) {
	known, choices := map[string]*entry{}, map[string]chosen{}
	var addresses []string
	for _, e := range r.source.entries {
		if e.address == "" {
			choices[e.alias] = chosen{entry: e, Choice: migration.Choice{To: e.alias}}
			continue
		}
		known[e.address], known[cmp.Or(e.alias, e.address)], addresses = e, e, append(addresses, e.address)
		if e.unfit != "" {
			r.outcomes[e] = migration.Match{From: e.address, Note: e.unfit}
		}
	}
	r.findHeld()
	var mistakes diag.List
	named := map[*entry]bool{}
	for _, choice := range r.request.Map {
		e := known[choice.From]
		outcome, settled := r.outcomes[e]
		switch {
		case e == nil:
			mistakes.Add(unknown(choice.FromAt, "the source has no object %s", choice.From, addresses, "`--out` writes a map with all that it has"))
		case named[e]:
			mistakes.Add(diag.Errorf(choice.FromAt, codeImport, "%s is in the map twice", e.address))
		case choice.To == "" || settled && choice.To == outcome.To:
		case settled && (outcome.To != "" || choice.To != migration.Forget):
			mistakes.Add(diag.Errorf(choice.ToAt, codeImport, "%s cannot become %s: %s", e.address, choice.To, strings.TrimSpace(outcome.Note+" "+outcome.To)))
		case choice.To == migration.Forget:
			r.outcomes[e] = migration.Match{From: e.address, To: migration.Forget, Note: "by the map"}
		case choices[choice.To].entry != nil:
			mistakes.Add(diag.Errorf(choice.ToAt, codeImport, "both %s and %s are to become %s", choices[choice.To].address, e.address, choice.To))
		default:
			choices[choice.To] = chosen{entry: e, Choice: choice}
		}
		named[e] = true
	}
	return choices, mistakes.Err()
}

// chosen is an entry that the user has given an address.
type chosen struct {
	*entry
	migration.Choice
}

func unknown(at diag.Span, format, name string, known []string, help string) diag.Diagnostic {
	if meant, ok := diag.Closest(name, known); ok {
		help = "did you mean " + meant + "?"
	}
	return diag.Errorf(at, codeImport, format, name).Helpf("%s", help)
}

// match gives each entry its outcome, and puts those that have an address in the state.
func (r *run) match(ctx context.Context, choices map[string]chosen) error {
	reserved := map[*entry]bool{}
	for _, c := range choices {
		reserved[c.entry] = true
	}
	var all []*candidate
	for _, e := range r.source.entries {
		if e.object != nil && e.unfit == "" {
			all = append(all, candidateOf(e))
		}
	}
	sameKind := remembered(r.sameKind)
	for {
		vacancies, err := preview.Survey(ctx, r.stack, r.state, r.request.IDs, r.options)
		if errors.Is(err, preview.ErrMoves) {
			r.refuse("apply first", "%v", preview.ErrMoves)
			r.source.entries = nil
			return nil
		}
		var free, taken []*candidate
		for _, c := range all {
			if _, settled := r.outcomes[c.entry]; settled || reserved[c.entry] {
				taken = append(taken, c)
			} else {
				free = append(free, c)
			}
		}
		var openings []*opening
		var matches []placement
		for _, v := range vacancies {
			c, isChosen := choices[v.Address]
			switch {
			case !isChosen:
				openings = append(openings, openingOf(v, r.isReady(v)))
			case c.address == "" && v.Found != nil:
				c.object = v.Found
				matches = append(matches, placement{c.entry, v, "by its id"})
			case c.object != nil && r.isReady(v) && sameKind(string(c.object.Type), string(v.URN.Type())):
				matches = append(matches, placement{c.entry, v, "by the map"})
			}
		}
		contest := newContest(free, taken, openings, sameKind)
		if len(matches) == 0 {
			for _, p := range contest.decide(taken) {
				matches = append(matches, placement{p.old.entry, p.new.Vacancy, p.basis()})
			}
		}
		if ctx.Err() != nil || !r.put(matches) {
			r.settleRest(free, contest, err != nil)
			return cmp.Or(ctx.Err(), err, r.checkChoices(choices, vacancies))
		}
	}
}

func (r *run) sameKind(was, now string) bool {
	kinds := r.source.kinds
	return kinds[was] != "" && kinds[was] == kinds[now] || r.stack.SameKind(was, now)
}

// remembered spares the schemas: a source has few types, and many entries.
func remembered(ask func(was, now string) bool) func(was, now string) bool {
	answers := map[[2]string]bool{}
	return func(was, now string) bool {
		answer, known := answers[[2]string{was, now}]
		if !known {
			answer = ask(was, now)
			answers[[2]string{was, now}] = answer
		}
		return answer
	}
}

// settleRest says why an entry has no address. cutShort means that the survey has failed, and so may not have seen all.
func (r *run) settleRest(free []*candidate, contest *contest, cutShort bool) {
	var unmatched, undecided []string
	for _, c := range free {
		outcome, settled := r.outcomes[c.entry]
		switch possible := contest.possible(c); {
		case settled:
			continue
		case cutShort:
			outcome.Note = "not matched: the preview failed"
		case len(possible) > 0:
			outcome.Note, undecided = "undecided: it may be "+words.Few(possible, 5), append(undecided, c.address)
		case c.sameID != "":
			outcome.Note = "matches nothing; " + c.sameID + " has the same id"
		default:
			outcome.Note = "matches nothing"
		}
		outcome.From = c.address
		r.outcomes[c.entry] = outcome
	}
	for _, e := range r.source.entries {
		if outcome, settled := r.outcomes[e]; !settled {
			r.outcomes[e] = migration.Match{From: e.address, To: cmp.Or(r.chosenFor(e), e.alias), Note: "not imported"}
		} else if outcome.To == "" && !slices.Contains(undecided, e.address) {
			unmatched = append(unmatched, e.address)
		}
	}
	if len(undecided) > 0 {
		r.refuse(mapHelp, "platc does not guess the address of %s", words.Few(undecided, 5))
	}
	if r.inPlace && len(unmatched) > 0 && !cutShort {
		r.refuse("add each to the spec, or say `forget` of it, which leaves its object as it is: "+mapHelp,
			"no address matches %s, and the stack that is taken over would lose track of that", words.Few(unmatched, 5))
	}
}

func (r *run) chosenFor(e *entry) string {
	for _, choice := range r.request.Map {
		if choice.From == e.address || choice.From == e.alias {
			return choice.To
		}
	}
	return ""
}

// checkChoices says why an address that the user has given has not got its object.
func (r *run) checkChoices(choices map[string]chosen, vacancies []*preview.Vacancy) error {
	open, held := map[string]*preview.Vacancy{}, map[string]*ledger.Entry{}
	for _, v := range vacancies {
		open[v.Address] = v
	}
	for _, e := range r.state.Entries {
		held[e.Address] = e
	}
	var mistakes diag.List
	for _, address := range slices.Sorted(maps.Keys(choices)) {
		switch c, v, e := choices[address], open[address], held[address]; {
		case e != nil && r.imported[e.URN] == c.entry:
		case e != nil && e.IsReal():
			mistakes.Add(diag.Errorf(c.ToAt, codeImport, "%s has an object already", address))
		case v == nil:
			mistakes.Add(unknown(c.ToAt, "the stack has no place for an object at %s", address, slices.Sorted(maps.Keys(open)), "`platc plan` shows the addresses that it would create"))
		case !r.isReady(v):
			r.refuseUnready(v)
		case c.object != nil:
			mistakes.Add(diag.Errorf(c.ToAt, codeImport, "%s is a %s, and %s is a %s", c.address, shape.ShortToken(string(c.object.Type)), address, shape.ShortToken(string(v.URN.Type()))))
		case v.Undecided:
			r.refuse("import or apply that first", "%s cannot be read yet, because its properties come from what the stack does not have", address)
		case v.Child:
			mistakes.Add(diag.Errorf(c.ToAt, codeImport, "%s is a package's child, which cannot be imported by id", address).Helpf("import the state that has it, with --from"))
		default:
			r.refuse("give the id that its provider imports by", "the provider of %s finds no object with that id", address)
		}
	}
	return mistakes.Err()
}

func (r *run) refuseUnready(v *preview.Vacancy) {
	r.refuse("import or apply what that config comes from first", "the config of %s, the provider of %s, is not known yet", v.Provider.Address, v.Address)
}

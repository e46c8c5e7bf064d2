package rules

import (
	"cmp"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// A rule about deletion is needed when its YAML is gone, so each apply copies it into the record:
//
//	apply 1   the spec has the resource and its rule     the rule is recorded
//	apply 2   the spec has neither                       the delete follows the recorded rule, and both go

// Declared is what the spec says now, as far as the record keeps it. Waits are apart, since their values come from a run.
type Declared struct {
	Resources map[addr.Address]*compiler.Resource
	// Credentials says, of each provider, whether it has any.
	Credentials map[addr.Address]bool
	// Deferred are the nodes that are left to a later round.
	Deferred map[addr.Address]bool
}

// Remember adds the spec's rules to the record. final says that the apply has ended well. Only then does it
// drop those that the spec no longer has, and not where a later round may still have deletes for them.
func (r *Record) Remember(d Declared, final bool) {
	for provider, has := range d.Credentials {
		mark(r.Credentials, provider.String(), has, final)
	}
	for node, declared := range d.Resources {
		key := node.String()
		drop := final && !d.Deferred[node]
		mark(r.Early, key, declared.DeleteEarly, drop)
		mark(r.Serial, key, declared.Serial, drop)
	}
	for holder, declared := range r.holders(d) {
		key, durings := holder.String(), aboutDeletes(declared)
		if !final || len(d.Deferred) > 0 {
			for _, was := range r.Durings[key] {
				if !slices.ContainsFunc(durings, was.Equal) {
					durings = append(durings, was)
				}
			}
		}
		if r.Durings[key] = durings; len(durings) == 0 {
			delete(r.Durings, key)
		}
	}
}

// holders has the spec's `during` rules where the record keeps them: by resource, or by instance if they read each.
// A holder that is recorded in the other way is there too, without rules.
func (r *Record) holders(d Declared) map[addr.Address][]compiler.During {
	holders := map[addr.Address][]compiler.During{}
	for key := range r.Durings {
		if holder, err := addr.Parse(key); err == nil && d.Resources[holder.Node()] != nil {
			holders[holder] = nil
		}
	}
	for node, declared := range d.Resources {
		if declared.DuringByKey == nil && len(declared.During) > 0 {
			holders[node] = declared.During
		}
		for key, rules := range declared.DuringByKey {
			holders[node.Instance(key)] = rules
		}
	}
	return holders
}

func mark(set map[string]bool, key string, on, drop bool) {
	if on {
		set[key] = true
	} else if drop {
		delete(set, key)
	}
}

// aboutDeletes sorts what it keeps, so that a rule which is only written in another sequence is no new one.
func aboutDeletes(rules []compiler.During) (kept []During) {
	byPath := func(a, b compiler.Assignment) int { return cmp.Compare(a.Path.String(), b.Path.String()) }
	for _, rule := range rules {
		if len(rule.Delete) > 0 {
			kept = append(kept, During{
				Delete: slices.SortedFunc(slices.Values(rule.Delete), addr.Compare), Set: slices.SortedFunc(slices.Values(rule.Set), byPath),
			})
		}
	}
	return kept
}

// Equal reports whether two rules say the same.
func (d During) Equal(other During) bool {
	return slices.Equal(d.Delete, other.Delete) && slices.EqualFunc(d.Set, other.Set, sameAssignment)
}

// RecordedDurings are the rules that the record has for an instance: its resource's, and its own.
func (r *Record) RecordedDurings(holder addr.Address) []During {
	if !holder.Keyed {
		return r.Durings[holder.String()]
	}
	return slices.Concat(r.Durings[holder.Node().String()], r.Durings[holder.String()])
}

// DuringsOf gives a holder's rules: the declared ones, and the recorded ones for the deletes that none of those names.
func (r *Record) DuringsOf(holder addr.Address, declared []compiler.During) []compiler.During {
	all := slices.Clone(declared)
	covered := func(node addr.Address) bool {
		return slices.ContainsFunc(declared, func(rule compiler.During) bool { return slices.Contains(rule.Delete, node) })
	}
	for _, rule := range r.RecordedDurings(holder) {
		if left := slices.DeleteFunc(slices.Clone(rule.Delete), covered); len(left) > 0 {
			all = append(all, compiler.During{Delete: left, Set: rule.Set})
		}
	}
	return all
}

// Widened adds assignments to a hold, which is empty unless an earlier apply left it. properties are the holder's, as recorded.
func (h Hold) Widened(properties value.Value, set []compiler.Assignment) Hold {
	h.Set = append(slices.Clone(h.Set), set...)
	h.Original = Current(Assign(properties, h.Original), Paths(h.Set))
	return h
}

// Storable is a wait as the record keeps it: without its place in the spec, or a condition that is not known yet.
func Storable(wait *compiler.Pause) *compiler.Pause {
	if wait == nil {
		return nil
	}
	stored := *wait
	if stored.At = (diag.Span{}); !stored.Until.Known() {
		stored.Until = value.Null()
	}
	return &stored
}

// SameWait reports whether the record would keep the same of two waits, either of which may be nil.
func SameWait(a, b *compiler.Pause) bool {
	return encodePause(Storable(a)).Equal(encodePause(Storable(b)))
}

// WaitOf is the beforeDelete of an instance or component that was recorded for one of its objects, or nil.
func (r *Record) WaitOf(owner addr.Address, object Birth) *compiler.Pause {
	for _, former := range r.FormerWaits[owner.String()] {
		if slices.Contains(former.Objects, object) {
			return former.Wait
		}
	}
	return r.Waits[owner.String()]
}

// SetWait records an owner's beforeDelete, or with nil that it has none. A condition is about the
// objects of its time, so those that are doomed keep the wait that they had.
func (r *Record) SetWait(owner addr.Address, wait *compiler.Pause, doomed []Birth) {
	key := owner.String()
	var formers []FormerWait
	for _, object := range doomed {
		was := r.WaitOf(owner, object)
		if was == nil || SameWait(was, wait) {
			continue
		}
		at := slices.IndexFunc(formers, func(former FormerWait) bool { return SameWait(former.Wait, was) })
		if at < 0 {
			at, formers = len(formers), append(formers, FormerWait{Wait: was})
		}
		formers[at].Objects = append(formers[at].Objects, object)
	}
	if r.FormerWaits[key] = formers; len(formers) == 0 {
		delete(r.FormerWaits, key)
	}
	if r.Waits[key] = Storable(wait); wait == nil {
		delete(r.Waits, key)
	}
}

// WaitForOldObject is the beforeDelete to wait, or nil. It takes its durations and script from the spec where that still
// has the wait, so that a wait that never ends can be mended. The values in its condition stay those of the old object.
func WaitForOldObject(recorded, declared *compiler.Pause) *compiler.Pause {
	if declared == nil {
		return recorded
	}
	merged, was := *declared, value.Null()
	if recorded != nil {
		was = recorded.Until
	}
	switch form := was.Get("run").Kind(); {
	case was.IsNull() || merged.Until.IsNull() || form != merged.Until.Get("run").Kind():
	case form == value.KindString:
		for _, name := range was.Get("environment").Keys() {
			merged.Until = merged.Until.With(value.Path{}.Child("environment").Child(name), was.Get("environment").Get(name))
		}
	default:
		merged.Until = was // A URL or a list of arguments has its values in it.
	}
	if !merged.Until.Known() {
		merged.Until = was // The new condition is about an object that does not exist yet.
	}
	return &merged
}

// WithAdded is a recorded beforeDelete, or nil, with what the spec has added to it: a longer delay, or a condition
// where it had none. whole is false if that could not be evaluated.
func WithAdded(recorded, declared *compiler.Pause) (joined *compiler.Pause, whole bool) {
	known := declared.Until.Known()
	if recorded == nil && !known && declared.Delay == 0 {
		return nil, false
	}
	added := *cmp.Or(recorded, &compiler.Pause{At: declared.At})
	added.Delay = max(added.Delay, declared.Delay)
	lacksCondition := added.Until.IsNull() && declared.Timeout > 0
	if lacksCondition && known {
		added.At, added.Until, added.Every, added.Timeout = declared.At, declared.Until, declared.Every, declared.Timeout
	}
	return &added, known || recorded != nil && !lacksCondition
}

// HasLate reports whether an instance with these recorded properties has had these late values.
// Its provider may have stored them in another form, as it may sort the keys of a JSON policy.
func (r *Record) HasLate(address string, properties value.Value, late []compiler.Assignment) bool {
	// The record may have more paths than are asked about.
	covers := func(last, now []compiler.Assignment) bool {
		return !slices.ContainsFunc(now, func(a compiler.Assignment) bool {
			return !slices.ContainsFunc(last, func(b compiler.Assignment) bool { return sameAssignment(a, b) })
		})
	}
	last := r.Late[address]
	return Has(properties, late) || covers(last.Given, late) && covers(last.Stored, Current(properties, Paths(late)))
}

// SetLate notes that an instance was given these late values, and has these properties now.
func (r *Record) SetLate(address string, properties value.Value, late []compiler.Assignment) {
	delete(r.OwedLate, address)
	if delete(r.Late, address); !Has(properties, late) {
		r.Late[address] = Late{Given: late, Stored: Current(properties, Paths(late))}
	}
}

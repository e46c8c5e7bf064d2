package ledger

import (
	"slices"
	"strings"
	"testing"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/internal/model/addr"
)

func named(name string) addr.Address { return addr.Address{Component: "vm", Name: name} }

func (l *Ledger) object(name string) *Entry { return l.Live(l.URN(named(name), "x:y:Z")) }

func (l *Ledger) members(names ...string) (members []Member) {
	for _, name := range names {
		members = append(members, Member{URN: l.URN(named(name), "x:y:Z"), ID: "id"})
	}
	return members
}

// joining has a resource, node, that depends on a and b through a join.
func joining() (*Ledger, resource.URN) {
	l := holding(named("a"), named("b"), named("node"))
	join := l.JoinOf(l.members("a", "b"))
	l.Admit(&Entry{State: &pkgresource.State{Type: JoinType, URN: join, Parent: l.Root(), Dependencies: []resource.URN{l.object("a").URN, l.object("b").URN}}})
	l.object("node").Dependencies = []resource.URN{join}
	l.arrange()
	return l, join
}

func TestAJoinNeverGetsOtherMembers(t *testing.T) {
	l, join := joining()
	if l.JoinOf(l.members("a", "b")) != join {
		t.Error("the same members get another join")
	}
	replaced := l.members("a", "b")
	if replaced[0].ID = "new"; l.JoinOf(replaced) == join {
		t.Error("a replacement gets the join of its predecessor")
	}
	l.Move(map[addr.Address]addr.Address{named("a"): named("c")})
	if l.JoinOf(l.members("a", "b")) == join {
		t.Error("a new resource at the old address takes the join of the one that moved")
	}
}

func TestAJoinStaysAsLongAsItHasADependent(t *testing.T) {
	l, join := joining()
	unwanted := func(*Entry) bool { return false }
	if l.Prune(unwanted); l.Live(join) == nil {
		t.Fatal("the join is gone while node depends on it")
	}
	l.object("node").Dependencies = nil
	if l.Prune(unwanted); l.Live(join) != nil {
		t.Error("the join stays without a dependent")
	}
}

func TestADetachedJoinDependsOnNothingUntilTheStateIsRead(t *testing.T) {
	l, join := joining()
	l.Detach([]*Entry{l.object("node"), l.object("a")})
	if left := l.MembersOf(join); len(left) > 0 {
		t.Errorf("the join still depends on %s, so the engine may delete it before node", left)
	}
	if read := l.Clone(); len(read.MembersOf(join)) != 2 || !slices.Contains(read.object("node").Dependencies, join) {
		t.Error("the edges through the join are not restored")
	}
}

func TestDependenciesAreComparedByWhatTheyMean(t *testing.T) {
	// A capital letter is a join.
	urns := func(letters string) (list []resource.URN) {
		for _, letter := range strings.Split(letters, "") {
			typ := "x:y:Z"
			if letter == strings.ToUpper(letter) {
				typ = JoinType
			}
			list = append(list, Names{Project: "u", Stack: "dev"}.urn("", typ, letter))
		}
		return list
	}
	joins := func(members map[string]string) func(resource.URN) []resource.URN {
		return func(join resource.URN) []resource.URN { return urns(members[join.Name()]) }
	}
	comparer := Comparer{
		Recorded: joins(map[string]string{"J": "ab", "S": "a"}),
		Wanted:   joins(map[string]string{"J": "ab", "K": "ab", "L": "abc", "N": "Jc", "S": "ab"}),
	}
	for _, c := range []struct {
		recorded, wanted string
		same             bool
	}{
		{"ab", "J", true}, {"J", "ab", true}, {"J", "K", true}, {"J", "Ja", true}, {"Jc", "L", true}, {"abc", "N", true},
		{"J", "L", false}, {"Jd", "L", false}, {"a", "J", false}, {"abc", "J", false}, {"J", "", false}, {"J", "Jc", false}, {"S", "S", false},
	} {
		if got := comparer.Same(urns(c.recorded), urns(c.wanted)); got != c.same {
			t.Errorf("recorded %q and wanted %q: same is %v", c.recorded, c.wanted, got)
		}
	}
}

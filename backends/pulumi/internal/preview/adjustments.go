package preview

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// adjustments are what a preview has learnt so far. Some things show only once the engine has run the program,
// such as that a new resource is an old object. The preview then edits the state or these, and runs it again.
type adjustments struct {
	// reread is change.Findings.Reread.
	reread bool
	// scope is that of the options, and omitted are the nodes that it keeps from running.
	scope   change.Scope
	omitted map[addr.Address]bool
	// unread is Result.Unread.
	unread map[string]bool
	// postponed are the resources to defer although they could be expanded, with what they wait for.
	postponed map[addr.Address][]addr.Address
	// deleteFirst are the replacements whose new object has the name of the old one.
	deleteFirst map[resource.URN]bool
	// origins are by the URN that a moved entry has now.
	origins map[resource.URN]origin
	// followed are the entries that have moved after their object. Each does so once, or two addresses could pass one back and forth.
	followed map[*ledger.Entry]bool
	suspects map[resource.URN]Suspicion
	// charts has a digest of each release's local chart, by address.
	charts map[string]string
	// adopted are the properties that objects to adopt were found with, where their type has defaults.
	adopted map[resource.URN]value.Value
	// rendered has the URNs of the charts that have been searched for hooks.
	rendered sync.Map
	// survey is nil, unless the dry runs only look for vacancies.
	survey *survey

	noting  sync.Mutex
	notices []plan.Notice
}

func newAdjustments() *adjustments {
	return &adjustments{
		postponed: map[addr.Address][]addr.Address{}, deleteFirst: map[resource.URN]bool{}, origins: map[resource.URN]origin{},
		suspects: map[resource.URN]Suspicion{}, charts: map[string]string{}, followed: map[*ledger.Entry]bool{},
		adopted: map[resource.URN]value.Value{}, unread: map[string]bool{},
	}
}

// The kinds of notice that a preview gives.
const (
	kindAdopt    = "adopt"
	kindChart    = plan.KindChart
	kindDeferred = "deferred"
	kindIdentity = "identity"
	kindMove     = "move"
	kindReplace  = "replace"
	kindProvider = "provider"
	kindSecret   = plan.KindSecret
)

func (a *adjustments) notice(level plan.Level, kind, address, help, format string, args ...any) {
	a.noting.Lock()
	defer a.noting.Unlock()
	a.notices = append(a.notices, plan.Notice{Level: level, Kind: kind, Address: address, Message: fmt.Sprintf(format, args...), Help: help})
}

// sortedNotices has each once, however many runs gave it.
func (a *adjustments) sortedNotices() []plan.Notice {
	return slices.Compact(slices.SortedFunc(slices.Values(a.notices), func(x, y plan.Notice) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Address, y.Address), cmp.Compare(x.Message, y.Message))
	}))
}

func byAddress(a, b *ledger.Entry) int { return cmp.Compare(a.Address, b.Address) }

// Suspicion says why an object that the plan keeps may not have survived the apply.
type Suspicion struct {
	// Address is the suspect's, and Of that of the change which may have taken it along.
	Address, Of string
	Tie         Tie
}

// Tie is what a suspect has to do with that change.
type Tie uint8

// The ties.
const (
	// SameID: it has the id of a deleted object, and may be that object or a part of it.
	SameID Tie = iota
	// Installed: a Helm release has it too, and deletes it when it no longer does.
	Installed
	// Spared: it reads a value that stays of an object that is replaced by deleting first.
	Spared
	// Dependent: it has depended on a deleted object in any other way, or was inside it.
	Dependent
	// Successor: it is new, and of the type of a removed object.
	Successor
)

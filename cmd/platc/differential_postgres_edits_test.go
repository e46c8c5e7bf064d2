package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// pgKind is what a resource of the PostgreSQL provider stands for.
type pgKind string

const (
	pgRole        pgKind = "role"
	pgSchema      pgKind = "schema"
	pgTableGrant  pgKind = "tablegrant"
	pgSchemaGrant pgKind = "schemagrant"
	pgMembership  pgKind = "membership"
)

// pgAnchor is the id of a role that no edit touches. platc asks for a review when a login finds none of a stack's
// objects, and this one is always found.
const pgAnchor = 1

// pgTables are made by the test, in a schema that neither tool manages.
var pgTables = []string{"items", "orders", "users"}

var pgPrivileges = map[pgKind][]string{pgTableGrant: {"INSERT", "SELECT", "UPDATE"}, pgSchemaGrant: {"CREATE", "USAGE"}}

// pgObject is one resource. Its slices are replaced and never changed, so copies may share them.
type pgObject struct {
	id       int // stays the same through all edits
	kind     pgKind
	resource string // its name in the spec
	name     string // a role's or schema's name on the server
	// role and target are ids, or 0. role owns a schema, receives a grant, or is the member in a membership.
	// target is the schema of a schema grant, or the role that a member joins.
	role, target       int
	connections        int  // a role's limit
	mayPassOn          bool // WITH GRANT OPTION, or WITH ADMIN OPTION
	tables, privileges []string
}

func (o pgObject) refersTo(id int) bool { return o.role == id || o.target == id }

// pgStep is one step of a history: the spec before and after it, and what happens outside the spec.
type pgStep struct {
	random *rand.Rand
	prefix string // of all names on the server, which seeds share
	serial int    // the last number used in an id or a name

	before, after []pgObject
	byHand        string // SQL that runs before the apply
	alteredRole   int    // a role that byHand makes the apply update
	rotates       bool   // whether the login expires and another takes its place
	edits         []edit
}

// pgHistory makes up the first apply and the steps that follow it.
func pgHistory(random *rand.Rand, prefix string, mayRotate bool) []*pgStep {
	kinds := slices.Clone(pgEdits)
	if mayRotate {
		kinds = append(kinds, editKind[*pgStep]{"rotate the login", 8, (*pgStep).rotate})
	}
	step := &pgStep{random: random, prefix: prefix}
	var edits []edit
	for _, kind := range []pgKind{pgRole, pgRole, pgRole, pgSchema, pgTableGrant, pgTableGrant, pgSchemaGrant, pgMembership} {
		var added []edit
		step, added = drawEdits(random, step, 1, editKind[*pgStep]{"add", 1, func(s *pgStep) string { return s.add(kind) }})
		edits = append(edits, added...)
	}
	step.edits = edits
	steps := []*pgStep{step}
	for range stepsInAHistory {
		step = &pgStep{random: random, prefix: prefix, serial: step.serial, before: step.after, after: step.after}
		step, edits = drawEdits(random, step, 1+random.IntN(mostEditsInStep), kinds...)
		step.edits = edits
		steps = append(steps, step)
	}
	return steps
}

// pgEdits weighs more heavily what is seldom valid.
var pgEdits = []editKind[*pgStep]{
	{"add", 6, func(s *pgStep) string {
		return s.add(oneOf(s.random, pgRole, pgSchema, pgTableGrant, pgSchemaGrant, pgMembership))
	}},
	{"remove", 3, (*pgStep).remove},
	{"rename the resource", 3, (*pgStep).renameResource},
	{"replace: a grant gains or loses a table", 4, (*pgStep).changeTables},
	{"replace: the right to pass it on", 2, (*pgStep).changeMayPassOn},
	{"replace: another role receives it", 6, func(s *pgStep) string { return s.changeRole(pgTableGrant, pgSchemaGrant, pgMembership) }},
	{"update: a schema's owner", 3, func(s *pgStep) string { return s.changeRole(pgSchema) }},
	{"update: a role's connection limit", 2, (*pgStep).changeConnections},
	{"update: a grant's privileges", 2, (*pgStep).changePrivileges},
	{"update: the name on the server", 8, (*pgStep).changeName},
	{"by hand: alter", 3, (*pgStep).alterByHand},
	{"by hand: drop or revoke", 3, (*pgStep).dropByHand},
}

func (s *pgStep) clone() *pgStep {
	copied := *s
	copied.after = slices.Clone(s.after)
	return &copied
}

// valid refuses what PostgreSQL refuses, and steps whose outcome hangs on the order of operations that do not
// depend on each other. There two right tools could differ.
func (s *pgStep) valid() bool {
	// Two resources must not stand for one privilege, even one after the other: a late revoke would undo the grant.
	// A schema stands for its owner's privileges on it.
	type privilege struct{ role, target int }
	holders := map[privilege]int{}
	for _, o := range slices.Concat(s.before, s.after) {
		held := privilege{o.role, o.target}
		switch {
		case o.kind == pgRole:
			continue
		case o.kind == pgSchema:
			held.target = o.id
		case o.kind == pgMembership && o.role <= o.target: // roles join only older ones, so there is no cycle
			return false
		}
		if holder, taken := holders[held]; taken && holder != o.id {
			return false
		}
		holders[held] = o.id
	}
	for _, old := range s.before {
		now := pgFind(s.after, old.id)
		if now == nil {
			continue
		}
		// To update a role, the provider revokes all of its memberships and grants those that it last read.
		updated := now.name != old.name || now.connections != old.connections || s.alteredRole == old.id
		if old.kind == pgRole && updated && pgMemberships(s.before, old.id) != pgMemberships(s.after, old.id) {
			return false
		}
		// A known difference is left out too. When a role or schema gets another name, its grants are replaced.
		// OpenTofu revokes them before the update. platc does so after it, which fails on the old name.
		if now.name != old.name && slices.ContainsFunc(s.before, func(o pgObject) bool { return o.kind != pgSchema && o.refersTo(old.id) }) {
			return false
		}
	}
	return true
}

// pgMemberships describes all memberships of a role, for comparing.
func pgMemberships(objects []pgObject, role int) (all string) {
	for _, o := range objects {
		if o.kind == pgMembership && o.role == role {
			all += fmt.Sprintln(o.target, o.mayPassOn)
		}
	}
	return all
}

func pgFind(objects []pgObject, id int) *pgObject {
	if i := slices.IndexFunc(objects, func(o pgObject) bool { return o.id == id }); i >= 0 {
		return &objects[i]
	}
	return nil
}

// pick chooses what to edit: an object that the last step had too, of one of the kinds if any are given.
func (s *pgStep) pick(kinds ...pgKind) *pgObject {
	return anyWhere(s.random, s.after, func(o pgObject) bool {
		return o.id != pgAnchor && pgFind(s.before, o.id) != nil && (len(kinds) == 0 || slices.Contains(kinds, o.kind))
	})
}

// anyID chooses something to refer to. It is 0 if the spec has nothing of the kind.
func (s *pgStep) anyID(kind pgKind) int {
	if o := anyWhere(s.random, s.after, func(o pgObject) bool { return o.kind == kind }); o != nil {
		return o.id
	}
	return 0
}

// freshName gives a name that the history has never used.
func (s *pgStep) freshName(kind pgKind) string {
	s.serial++
	return fmt.Sprint(kind, s.serial)
}

// someOf gives at least one of the items, in their order.
func someOf(random *rand.Rand, items []string) (some []string) {
	chosen := 1 + random.IntN(1<<len(items)-1)
	for i, item := range items {
		if chosen&(1<<i) != 0 {
			some = append(some, item)
		}
	}
	return some
}

func (s *pgStep) add(kind pgKind) string {
	o := pgObject{kind: kind, resource: s.freshName(kind)}
	o.id = s.serial
	switch kind {
	case pgRole:
		o.name, o.connections = s.prefix+o.resource, s.random.IntN(3)
	case pgSchema:
		o.name, o.role = s.prefix+o.resource, s.anyID(pgRole)
	case pgTableGrant:
		o.role, o.tables, o.privileges = s.anyID(pgRole), someOf(s.random, pgTables), someOf(s.random, pgPrivileges[kind])
	case pgSchemaGrant:
		o.role, o.target, o.privileges = s.anyID(pgRole), s.anyID(pgSchema), someOf(s.random, pgPrivileges[kind])
		if o.target == 0 {
			return ""
		}
	case pgMembership:
		o.role, o.target = s.anyID(pgRole), s.anyID(pgRole)
	}
	s.after = append(s.after, o)
	return o.resource
}

// remove takes along the grants and memberships that refer to the object. Its schemas pass to the anchor.
func (s *pgStep) remove() string {
	o := s.pick()
	if o == nil {
		return ""
	}
	id := o.id
	var kept []pgObject
	var gone []string
	for _, other := range s.after {
		if other.kind == pgSchema && other.role == id {
			other.role = pgAnchor
		}
		if other.id == id || other.refersTo(id) {
			gone = append(gone, other.resource)
		} else {
			kept = append(kept, other)
		}
	}
	s.after = kept
	return strings.Join(gone, ", ")
}

func (s *pgStep) renameResource() string {
	o := s.pick()
	if o == nil {
		return ""
	}
	old := o.resource
	o.resource = s.freshName(o.kind)
	return old + " to " + o.resource
}

func (s *pgStep) changeTables() string {
	o := s.pick(pgTableGrant)
	if o == nil {
		return ""
	}
	old, table := o.tables, oneOf(s.random, pgTables...)
	o.tables = slices.DeleteFunc(slices.Clone(pgTables), func(t string) bool { return slices.Contains(old, t) == (t == table) })
	if len(o.tables) == 0 { // which would mean all tables
		return ""
	}
	return fmt.Sprint(o.resource, " from ", old, " to ", o.tables)
}

func (s *pgStep) changeMayPassOn() string {
	o := s.pick(pgTableGrant, pgSchemaGrant, pgMembership)
	if o == nil {
		return ""
	}
	o.mayPassOn = !o.mayPassOn
	return fmt.Sprint(o.resource, " to ", o.mayPassOn)
}

func (s *pgStep) changeRole(kinds ...pgKind) string {
	o, role := s.pick(kinds...), s.anyID(pgRole)
	if o == nil || o.role == role {
		return ""
	}
	o.role = role
	return o.resource + " to " + pgFind(s.after, role).resource
}

func (s *pgStep) changeConnections() string {
	o := s.pick(pgRole)
	if o == nil {
		return ""
	}
	o.connections++
	return fmt.Sprint(o.resource, " to ", o.connections)
}

func (s *pgStep) changePrivileges() string {
	o := s.pick(pgTableGrant, pgSchemaGrant)
	if o == nil {
		return ""
	}
	old := o.privileges
	if o.privileges = someOf(s.random, pgPrivileges[o.kind]); slices.Equal(old, o.privileges) {
		return ""
	}
	return fmt.Sprint(o.resource, " from ", old, " to ", o.privileges)
}

func (s *pgStep) changeName() string {
	o := s.pick(pgRole, pgSchema)
	if o == nil {
		return ""
	}
	o.name = s.prefix + s.freshName(o.kind)
	return o.resource + " to " + o.name
}

// pickByHand chooses among what is on the server. A step has one edit by hand, so that none trips over another.
func (s *pgStep) pickByHand() *pgObject {
	return anyWhere(s.random, s.before, func(o pgObject) bool { return s.byHand == "" && o.id != pgAnchor })
}

// granted names what a grant is on, in SQL. An edit by hand treats all of its tables alike, because the provider
// reports the first table that differs, and two servers need not list them in one order.
func (s *pgStep) granted(o *pgObject) string {
	if o.kind == pgSchemaGrant {
		return "SCHEMA " + pgFind(s.before, o.target).name
	}
	schema := s.prefix + "data."
	return schema + strings.Join(o.tables, ", "+schema)
}

func (s *pgStep) alterByHand() string {
	switch o := s.pickByHand(); {
	case o == nil:
		return ""
	case o.kind == pgRole && s.random.IntN(2) == 0:
		// The spec ignores a role's list of memberships, so this one must outlive every update.
		s.byHand = "GRANT pg_monitor TO " + o.name
	case o.kind == pgRole:
		s.byHand, s.alteredRole = "ALTER ROLE "+o.name+" CREATEDB CONNECTION LIMIT 99", o.id
	case o.kind == pgSchema:
		s.byHand = "ALTER SCHEMA " + o.name + " OWNER TO postgres"
	case o.kind == pgMembership:
		s.byHand = fmt.Sprintf("GRANT %s TO %s WITH ADMIN %t", pgFind(s.before, o.target).name, pgFind(s.before, o.role).name, !o.mayPassOn)
	default:
		s.byHand = fmt.Sprintf("GRANT %s ON %s TO %s", oneOf(s.random, pgPrivileges[o.kind]...), s.granted(o), pgFind(s.before, o.role).name)
	}
	return s.byHand
}

func (s *pgStep) dropByHand() string {
	switch o := s.pickByHand(); {
	case o == nil:
		return ""
	case o.kind == pgRole:
		s.byHand = fmt.Sprintf("REASSIGN OWNED BY %[1]s TO postgres; DROP OWNED BY %[1]s; DROP ROLE %[1]s", o.name)
	case o.kind == pgSchema:
		s.byHand = "DROP SCHEMA " + o.name
	case o.kind == pgMembership:
		s.byHand = fmt.Sprintf("REVOKE %s FROM %s", pgFind(s.before, o.target).name, pgFind(s.before, o.role).name)
	default:
		s.byHand = fmt.Sprintf("REVOKE %s ON %s FROM %s", oneOf(s.random, o.privileges...), s.granted(o), pgFind(s.before, o.role).name)
	}
	return s.byHand
}

func (s *pgStep) rotate() string {
	if s.rotates {
		return ""
	}
	s.rotates = true
	return "the last one can no longer log in"
}

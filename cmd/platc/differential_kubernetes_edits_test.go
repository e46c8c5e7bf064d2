package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
)

// kubeKind is a kind of Kubernetes object.
type kubeKind string

const (
	kubeConfigMap  kubeKind = "ConfigMap"
	kubeAccount    kubeKind = "ServiceAccount"
	kubeDeployment kubeKind = "Deployment"
	kubeAutoscaler kubeKind = "HorizontalPodAutoscaler"
)

var (
	kubeKinds      = []kubeKind{kubeConfigMap, kubeAccount, kubeDeployment, kubeAutoscaler}
	kubeComponents = []string{"back", "front"}
)

// kubeKey is what makes an object the same one to the server, within a namespace.
type kubeKey struct {
	kind kubeKind
	name string
}

func (k kubeKey) String() string { return string(k.kind) + "/" + k.name }

// kubePlace is where the spec declares an object.
type kubePlace struct {
	component string
	// resource is "" for an object in the component's ConfigGroup.
	resource string
	// namesNamespace is whether metadata spells out the namespace, which is also the provider's default.
	namesNamespace bool
}

// kubeGroup is the name of each component's ConfigGroup.
const kubeGroup = "manifests"

func (p kubePlace) String() string {
	if p.resource == "" {
		return p.component + "." + kubeGroup
	}
	return p.component + "." + p.resource
}

// kubeObject is an object that the spec declares.
type kubeObject struct {
	id int // stays the same through all edits, also one of the name
	kubeKey
	label, data int  // data is a ConfigMap's
	reads       int  // the id of the ConfigMap that a Deployment names, or 0
	raised      bool // whether an autoscaler is at v2
	// places has two items for an object that is declared twice. It is replaced and never changed, so copies share it.
	places []kubePlace
	// coOwned stays set once it has been declared twice. Each declaration has its own field manager, and the server
	// lets neither change a field that both have set.
	coOwned bool
}

// kubeSpec is all that the spec declares at one time.
type kubeSpec []kubeObject

func (s kubeSpec) find(fits func(kubeObject) bool) *kubeObject {
	if i := slices.IndexFunc(s, fits); i >= 0 {
		return &s[i]
	}
	return nil
}

func (s kubeSpec) byID(id int) *kubeObject {
	return s.find(func(o kubeObject) bool { return o.id == id })
}

func (s kubeSpec) byKey(key kubeKey) *kubeObject {
	return s.find(func(o kubeObject) bool { return o.kubeKey == key })
}

// content is what the server must hold for the object.
func (s kubeSpec) content(o kubeObject) fields {
	if read := s.byID(o.reads); read != nil {
		return o.manifest(read.name)
	}
	return o.manifest("")
}

func (o kubeObject) apiVersion() string {
	switch {
	case o.kind == kubeDeployment:
		return "apps/v1"
	case o.kind == kubeAutoscaler && o.raised:
		return "autoscaling/v2"
	case o.kind == kubeAutoscaler:
		return "autoscaling/v1"
	}
	return "v1"
}

// manifest writes the object out. configMap is the name that a Deployment reads, or an expression that gives it.
func (o kubeObject) manifest(configMap string) fields {
	metadata := fields{"name": o.name, "labels": fields{"edition": fmt.Sprint("e", o.label)}}
	manifest := fields{"apiVersion": o.apiVersion(), "kind": string(o.kind), "metadata": metadata}
	switch o.kind {
	case kubeConfigMap:
		manifest["data"] = fields{"level": fmt.Sprint("l", o.data)}
	case kubeAutoscaler:
		manifest["spec"] = fields{"maxReplicas": 4, "scaleTargetRef": fields{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
	case kubeDeployment:
		// No Pod ever runs. The provider then does not wait for a delete either, so that must take effect at once.
		metadata["annotations"] = fields{"pulumi.com/skipAwait": "true", "pulumi.com/deletionPropagationPolicy": "background"}
		container, labels := fields{"name": "web", "image": "web:1"}, fields{"app": "web"}
		if configMap != "" {
			container["envFrom"] = []any{fields{"configMapRef": fields{"name": configMap}}}
		}
		manifest["spec"] = fields{
			"selector": fields{"matchLabels": labels},
			"template": fields{"metadata": fields{"labels": labels}, "spec": fields{"containers": []any{container}}},
		}
	}
	return manifest
}

// kubeStep is one step of a history: the spec before and after it, and what happens outside the spec.
type kubeStep struct {
	random *rand.Rand
	serial int // the last number used in an id, a name or a value

	before, after kubeSpec
	// annotated and deleted are what is done by hand before the apply, or nil.
	annotated, deleted *kubeObject
	edits              []edit
}

// kubeHistory makes up the first apply and the steps that follow it.
func kubeHistory(random *rand.Rand) []*kubeStep {
	step := &kubeStep{random: random}
	for _, kind := range slices.Concat([]kubeKind{kubeConfigMap}, kubeKinds) {
		step.edits = append(step.edits, edit{"add", step.add(kind)})
	}
	steps := []*kubeStep{step}
	for range stepsInAHistory {
		var edits []edit
		step = &kubeStep{random: random, serial: step.serial, before: step.after, after: step.after}
		step, edits = drawEdits(random, step, 1+random.IntN(mostEditsInStep), kubeEdits...)
		step.edits = edits
		steps = append(steps, step)
	}
	return steps
}

var kubeEdits = []editKind[*kubeStep]{
	{"add", 3, func(s *kubeStep) string { return s.add(oneOf(s.random, kubeKinds...)) }},
	{"remove", 2, (*kubeStep).remove},
	{"rename the resource", 3, (*kubeStep).renameResource},
	{"move to another component", 2, (*kubeStep).changeComponent},
	{"move into a ConfigGroup", 2, (*kubeStep).enterGroup},
	{"move out of a ConfigGroup", 2, (*kubeStep).leaveGroup},
	{"raise or lower the apiVersion", 2, (*kubeStep).changeVersion},
	{"edit a ConfigMap's data", 3, (*kubeStep).changeData},
	{"edit a label", 3, (*kubeStep).changeLabel},
	{"change the name: to a new one", 2, (*kubeStep).changeName},
	{"change the name: to one that is given up", 2, (*kubeStep).takeName},
	{"declare twice", 2, (*kubeStep).declareTwice},
	{"drop one of two declarations", 8, (*kubeStep).dropDeclaration},
	{"by hand: annotate", 2, func(s *kubeStep) string { return s.byHand(&s.annotated) }},
	{"by hand: delete", 2, func(s *kubeStep) string { return s.byHand(&s.deleted) }},
}

func (s *kubeStep) clone() *kubeStep {
	copied := *s
	copied.after = slices.Clone(s.after)
	return &copied
}

func (s *kubeStep) valid() bool {
	for _, o := range s.after {
		if len(o.places) == 2 && o.places[0].String() == o.places[1].String() {
			return false // one ConfigGroup cannot hold an object twice
		}
		old := s.before.byKey(o.kubeKey)
		if old != nil && (old.coOwned || o.coOwned) && !reflect.DeepEqual(s.before.content(*old), s.after.content(o)) {
			return false
		}
	}
	return true
}

func (s *kubeStep) next() int {
	s.serial++
	return s.serial
}

// pick chooses what to edit: an object that fits, and that the last step had too.
func (s *kubeStep) pick(fits func(kubeObject) bool) *kubeObject {
	return anyWhere(s.random, s.after, func(o kubeObject) bool { return s.before.byID(o.id) != nil && fits(o) })
}

func anyKubeObject(kubeObject) bool { return true }

func ofKubeKind(kind kubeKind) func(kubeObject) bool {
	return func(o kubeObject) bool { return o.kind == kind }
}

func (s *kubeStep) freshResource() string { return fmt.Sprint("r", s.next()) }

func (s *kubeStep) freshPlace() kubePlace {
	place := kubePlace{component: oneOf(s.random, kubeComponents...), namesNamespace: s.random.IntN(2) == 0}
	if s.random.IntN(4) > 0 {
		place.resource = s.freshResource()
	}
	return place
}

// freeKey gives the first name that the kind has neither before nor after this step. So objects of different kinds
// share names, and a name that left the spec in an earlier step comes back.
func (s *kubeStep) freeKey(kind kubeKind) kubeKey {
	for n := 1; ; n++ {
		if key := (kubeKey{kind, fmt.Sprint("n", n)}); s.before.byKey(key) == nil && s.after.byKey(key) == nil {
			return key
		}
	}
}

func (s *kubeStep) add(kind kubeKind) string {
	id := s.next()
	o := kubeObject{id: id, kubeKey: s.freeKey(kind), label: id, data: id, raised: s.random.IntN(2) == 0, places: []kubePlace{s.freshPlace()}}
	detail := fmt.Sprint(o.kubeKey, " at ", o.places[0])
	if read := anyWhere(s.random, s.after, ofKubeKind(kubeConfigMap)); read != nil && kind == kubeDeployment {
		o.reads, detail = read.id, fmt.Sprint(detail, ", which reads ", read.kubeKey)
	}
	s.after = append(s.after, o)
	return detail
}

// drop takes an object out of the spec. A Deployment that read it then reads nothing.
func (s *kubeStep) drop(id int) {
	s.after = slices.DeleteFunc(s.after, func(o kubeObject) bool { return o.id == id })
}

func (s *kubeStep) remove() string {
	o := s.pick(anyKubeObject)
	if o == nil || len(s.after) == 1 {
		return ""
	}
	key := o.kubeKey
	s.drop(o.id)
	return key.String()
}

// move edits one declaration of some object. change reports whether it applies to that declaration.
// No move comes with movedFrom: platc must see for itself that the object is the same.
func (s *kubeStep) move(change func(*kubePlace) bool) string {
	o := s.pick(anyKubeObject)
	if o == nil {
		return ""
	}
	o.places = slices.Clone(o.places)
	place := &o.places[s.random.IntN(len(o.places))]
	old := *place
	if !change(place) {
		return ""
	}
	place.namesNamespace = s.random.IntN(2) == 0
	return fmt.Sprint(o.kubeKey, " from ", old, " to ", *place)
}

func (s *kubeStep) renameResource() string {
	return s.move(func(p *kubePlace) bool {
		old := p.resource
		p.resource = s.freshResource()
		return old != ""
	})
}

func (s *kubeStep) changeComponent() string {
	return s.move(func(p *kubePlace) bool {
		p.component = kubeComponents[(slices.Index(kubeComponents, p.component)+1)%len(kubeComponents)]
		return true
	})
}

func (s *kubeStep) enterGroup() string {
	return s.move(func(p *kubePlace) bool {
		old := p.resource
		p.resource = ""
		return old != ""
	})
}

func (s *kubeStep) leaveGroup() string {
	return s.move(func(p *kubePlace) bool {
		old := p.resource
		p.resource = s.freshResource()
		return old == ""
	})
}

func (s *kubeStep) changeVersion() string {
	o := s.pick(ofKubeKind(kubeAutoscaler))
	if o == nil {
		return ""
	}
	o.raised = !o.raised
	return fmt.Sprint(o.kubeKey, " to ", o.apiVersion())
}

func (s *kubeStep) changeData() string {
	o := s.pick(ofKubeKind(kubeConfigMap))
	if o == nil {
		return ""
	}
	o.data = s.next()
	return o.String()
}

func (s *kubeStep) changeLabel() string {
	o := s.pick(anyKubeObject)
	if o == nil {
		return ""
	}
	o.label = s.next()
	return o.String()
}

func (s *kubeStep) changeName() string {
	o := s.pick(anyKubeObject)
	if o == nil {
		return ""
	}
	old := o.kubeKey
	o.kubeKey = s.freeKey(o.kind)
	return fmt.Sprint(old, " to ", o.name)
}

// takeName gives an object the name of another, which takes a new name or the taker's, or leaves the spec.
func (s *kubeStep) takeName() string {
	taker := s.pick(anyKubeObject)
	if taker == nil {
		return ""
	}
	giver := s.pick(func(o kubeObject) bool { return o.kind == taker.kind && o.id != taker.id })
	if giver == nil {
		return ""
	}
	old, free := taker.kubeKey, s.freeKey(taker.kind)
	taker.kubeKey = giver.kubeKey
	detail := fmt.Sprint(old, " to ", taker.name, ", whose holder ")
	if s.random.IntN(3) == 0 {
		s.drop(giver.id)
		return detail + "is removed"
	}
	giver.kubeKey = oneOf(s.random, old, free)
	return detail + "becomes " + giver.name
}

func (s *kubeStep) declareTwice() string {
	o := anyWhere(s.random, s.after, func(o kubeObject) bool { return len(o.places) == 1 })
	if o == nil {
		return ""
	}
	o.places, o.coOwned = []kubePlace{o.places[0], s.freshPlace()}, true
	return fmt.Sprint(o.kubeKey, " also at ", o.places[1])
}

func (s *kubeStep) dropDeclaration() string {
	o := s.pick(func(o kubeObject) bool { return len(o.places) == 2 && len(s.before.byID(o.id).places) == 2 })
	if o == nil {
		return ""
	}
	o.places = []kubePlace{oneOf(s.random, o.places...)}
	return fmt.Sprint(o.kubeKey, " stays only at ", o.places[0])
}

// byHand chooses an object on the server for s.annotated or s.deleted.
func (s *kubeStep) byHand(chosen **kubeObject) string {
	if *chosen != nil {
		return ""
	}
	*chosen = anyWhere(s.random, s.before, anyKubeObject)
	return (*chosen).String()
}

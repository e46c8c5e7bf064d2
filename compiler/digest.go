package compiler

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"

	"github.com/platc/platc/internal/model/addr"
)

// Digest covers all that can alter what is deployed for this stack, except the values of secrets.
// It is free of positions, comments, and the order of files, keys and orders.
func (p *Program) Digest() string {
	print := p.fingerprint()
	return hex.EncodeToString(print.public[:])
}

// KeyedDigest is Digest with the secrets too. Without the key, no guess at them can be checked against it.
func (p *Program) KeyedDigest(key []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(p.fingerprint().full[:])
	return hex.EncodeToString(mac.Sum(nil))
}

// HasSecrets reports whether any secret is known before anything runs, so that Digest may miss a change.
func (p *Program) HasSecrets() bool { return len(p.secrets) > 0 || p.fingerprint().hidesAnything() }

func (p *Program) fingerprint() *fingerprint {
	var print printer
	print.text(p.Stack.String(), p.Project, p.State, p.SecretsProvider)
	if p.Organization != "" {
		print.text("organization", p.Organization)
	}
	var nodes []*node
	for _, address := range slices.SortedFunc(maps.Keys(p.nodes), addr.Compare) {
		n := p.nodes[address]
		nodes = append(nodes, n)
		print.text("node", address.String(), strconv.Itoa(int(address.Kind)))
		n.print(&print)
		for _, e := range p.Graph.In(address) {
			print.text("after", e.From.String(), string(e.Reason))
		}
	}
	for _, n := range inputsOf(nodes) {
		if !n.inGraph() {
			print.text(string(n.role), n.name)
			print.value(n.influence().Value)
		}
	}
	return print.done()
}

func (n *node) print(p *printer) {
	defer p.mute(n.concealed)()
	switch {
	case n.absent || n.address.Kind == addr.Late || n.address.Kind == addr.Entry:
	case n.address.Kind == addr.Whole:
		p.text(n.owner.def.title())
		p.names(n.owner.order.movedFrom)
		if n.frame.wait.print(p); n.name == "" && n.owner.inclusion != nil {
			n.owner.inclusion.print(p)
		}
	case n.param != nil && n.value.Known():
		p.value(n.value)
	default:
		for _, print := range n.prints() {
			p.add(print)
		}
		if n.output != nil {
			p.text(strconv.FormatBool(n.owner.def.public[n.name]))
		}
	}
}

// print adds what no node of the included component has: its item, which unknown params may read, and its moves.
func (in *inclusion) print(p *printer) {
	for _, m := range in.by.include.moves {
		p.text(m.Text)
		p.add(m.print)
	}
	defer p.mute(in.secretEach)()
	p.value(in.each)
}

// prints are the fingerprints of all that was written for the node.
func (n *node) prints() []*fingerprint {
	var prints []*fingerprint
	if n.binding != nil {
		prints = append(prints, n.binding.print)
	}
	for _, c := range n.givers() {
		if other := c.params[n.name]; other != n.binding {
			prints = append(prints, other.print)
		}
	}
	switch {
	case n.param != nil:
		prints = append(prints, n.param.print)
	case n.provider != nil:
		prints = append(prints, n.provider.print())
	case n.signature != nil && !n.absent:
		prints = append(prints, n.signature.print)
	case n.address.Kind == addr.Whole && n.frame.wait != nil && !n.absent:
		var p printer
		n.frame.wait.print(&p)
		prints = append(prints, p.done())
	}
	return prints
}

// computeDigest gives Component.Definition, which must be the same whatever the stack uses.
func (d *definition) computeDigest() string {
	unsure := secrecy{unsure: true}
	prints := map[member]*fingerprint{}
	for _, r := range d.resources {
		var own printer
		own.add(r.signature(!r.conditional()).own)
		for _, p := range r.patches[:len(r.Patches)] {
			p.print(&own, unsure, false)
		}
		prints[member{addr.Resource, r.Name.Text}] = own.done()
	}
	for _, in := range d.includes {
		prints[member{addr.Resource, in.Name.Text}] = in.fingerprint()
	}
	for _, l := range d.lookups {
		prints[member{addr.Lookup, l.Name.Text}] = l.signature(!l.conditional()).own
	}
	for _, p := range d.providers {
		prints[member{addr.Provider, p.Text}] = p.fingerprint(unsure)
	}
	sources := map[member]*source{}
	for _, p := range d.params {
		key := member{addr.Param, p.Name.Text}
		prints[key], sources[key] = p.print, p.fallback
	}
	for _, l := range d.locals {
		key := member{addr.Local, l.Text}
		prints[key], sources[key] = l.print, l.source
	}
	for _, o := range d.outputs {
		var p printer
		p.add(o.print)
		p.text(strconv.FormatBool(d.public[o.Text]))
		p.dependencies(o.dependsOn)
		prints[member{addr.Output, o.Text}] = p.done()
	}
	var rest printer
	rest.dependencies(d.dependsOn)
	d.wait.print(&rest)
	for _, p := range d.patches {
		p.print(&rest, unsure, false)
	}
	if len(d.orders) > 0 {
		rest.add(printOrders(d.orders))
	}
	prints[member{kind: addr.Whole}] = rest.done()

	concealed := d.feedingSecrets(prints, sources)
	var all printer
	for _, key := range slices.SortedFunc(maps.Keys(prints), member.compare) {
		all.text(strconv.Itoa(int(key.kind)), key.name)
		if !concealed[key] {
			all.add(prints[key])
		}
	}
	return all.done().String()
}

func (m member) compare(other member) int {
	return addr.Compare(addr.Address{Kind: m.kind, Name: m.name}, addr.Address{Kind: other.kind, Name: other.name})
}

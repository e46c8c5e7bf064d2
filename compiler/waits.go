package compiler

import (
	"cmp"
	"net/url"
	"time"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

const (
	defaultEvery   = 5 * time.Second
	defaultTimeout = 10 * time.Minute
	defaultStatus  = 200
)

// wait is a compiled `wait`.
type wait struct {
	at                                      diag.Span
	beforeCreate, afterCreate, beforeDelete *pauseSources
}

type pauseSources struct {
	*spec.Pause
	delay, every, timeout *source
	// until gives the map that becomes Pause.Until.
	until *source
}

func (k *unit) wait(written *spec.Wait, where site) *wait {
	if written == nil {
		return nil
	}
	return &wait{written.At, k.pause(written.BeforeCreate, where), k.pause(written.AfterCreate, where), k.pause(written.BeforeDelete, where)}
}

func (k *unit) pause(written *spec.Pause, where site) *pauseSources {
	if written == nil {
		return nil
	}
	p := &pauseSources{Pause: written, delay: k.compile(written.Delay, where), every: k.compile(written.Every, where), timeout: k.compile(written.Timeout, where)}
	until := &spec.Node{Kind: spec.Map, At: written.At}
	add := func(key string, n *spec.Node) {
		if n != nil {
			until.Fields = append(until.Fields, spec.Field{Name: spec.Name{Text: key, At: n.At}, Value: n})
		}
	}
	switch {
	case written.Command != nil:
		add("run", written.Command)
		add("environment", written.Environment)
	case written.HTTP == nil:
		return p
	default:
		add("http", written.HTTP)
		add("status", written.Status)
		if written.Environment != nil {
			k.problems.Add(diag.Errorf(written.Environment.At, codeBadValue, "`environment` is for a command, and this waits for a URL").
				Helpf("put the values in the URL with ${…}"))
		}
	}
	p.until = k.withScripts(until, where, []string{"run"})
	return p
}

func (w *wait) print(to *printer) {
	if w == nil {
		to.text("no wait")
		return
	}
	for _, p := range []*pauseSources{w.beforeCreate, w.afterCreate, w.beforeDelete} {
		p = cmp.Or(p, &pauseSources{})
		to.sources(p.delay, p.every, p.timeout, p.until)
	}
}

// Waits are those of a component as a whole. Until the predecessors of its Whole node have been visited,
// only BeforeCreate is final.
func (e *Evaluation) Waits(component string) (Waits, error) {
	return e.WaitsOf(addr.Address{Component: component})
}

// WaitsOf is Waits for any of Program.Wholes.
func (e *Evaluation) WaitsOf(whole addr.Address) (Waits, error) {
	return within(e, whole, addr.Whole, func(s *scope) Waits { return s.waits(s.node.frame.wait) })
}

func (s *scope) waits(w *wait) Waits {
	if w == nil {
		return Waits{}
	}
	return Waits{BeforeCreate: s.pause(w.beforeCreate), AfterCreate: s.pause(w.afterCreate), BeforeDelete: s.pause(w.beforeDelete)}
}

func (s *scope) pause(written *pauseSources) *Pause {
	if written == nil {
		return nil
	}
	p := &Pause{At: written.At}
	s.duration(written.delay, &p.Delay)
	if written.until == nil {
		return p
	}
	p.Every, p.Timeout = defaultEvery, defaultTimeout
	s.duration(written.every, &p.Every)
	s.duration(written.timeout, &p.Timeout)
	if p.Every == 0 || p.Timeout == 0 {
		s.report(diag.Errorf(p.At, codeBadValue, "`every` and `timeout` must be longer than 0").Helpf("leave them out for 5s and 10m"))
	}
	from := origin{written: written.until.node, at: p.At}
	if written.Command != nil {
		command, _ := shape.Builtin().Function(shape.CommandLookupToken)
		p.Until = s.conform(command.Inputs, s.eval(written.until), from)
	} else {
		p.Until = s.conform(requestType, s.eval(written.until), from)
		s.checkRequest(written, p.Until)
	}
	return p
}

var requestType = &shape.Type{Kind: shape.Object, Required: []string{"http", "status"}, Fields: map[string]*shape.Type{
	"http": textType, "status": {Kind: shape.Integer, Default: defaultStatus},
}}

func (s *scope) checkRequest(written *pauseSources, request value.Value) {
	if address := request.Get("http"); address.Kind() == value.KindString {
		if u, err := url.Parse(address.Text()); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			s.report(diag.Errorf(written.HTTP.At, codeBadValue, "%s is not a URL to poll", address).Helpf("start it with http:// or https://"))
		}
	}
	if status := request.Get("status"); status.Kind() == value.KindInt && (status.AsInt() < 100 || status.AsInt() > 599) {
		s.report(diag.Errorf(written.Status.At, codeBadValue, "%s is not an HTTP status", status).Helpf("give a number from 100 to 599"))
	}
}

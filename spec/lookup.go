package spec

import "github.com/platc/platc/internal/model/diag"

func (r *reader) lookup(f Field) *Lookup {
	o := r.object(f, "a lookup")
	o.hint = "what the function takes goes under `arguments`; "
	o.require("function: platc:command", "function", "type", "method")
	o.onlyWith("forEach", "key")
	o.onlyWith("type", "id")
	o.onlyWith("method", "resource")
	switch {
	case o.exclude("function", "type", "a lookup asks one thing: make it two"),
		o.exclude("function", "method", "a lookup asks one thing: make it two"),
		o.exclude("type", "method", "a method is called on a `resource` of this component"):
	case o.has("type"):
		o.require("id: shop/settings", "id")
		o.exclude("type", "arguments", "an object is read by its `id` alone")
	case o.has("method"):
		o.require("resource: ${resources.cluster}", "resource")
		o.exclude("resource", "provider", "a resource's methods run on the resource's own provider")
	}
	defer o.close()
	return &Lookup{
		Name:          f.Name,
		Function:      r.literal(o.take("function")),
		Arguments:     r.data(o.take("arguments")),
		Type:          r.literal(o.take("type")),
		ID:            r.template(o.take("id")),
		Method:        r.literal(o.take("method")),
		Resource:      r.template(o.take("resource")),
		When:          r.condition(o.take("when")),
		ForEach:       r.forEach(o.take("forEach")),
		Key:           r.template(o.take("key")),
		Provider:      r.literal(o.take("provider")),
		DependsOn:     r.literals(o.take("dependsOn")),
		SecretOutputs: r.secretOutputs(o.take("secretOutputs")),
	}
}

// exclude reports the second key if the first is there too, and says whether it did.
func (o *object) exclude(first, second, help string) bool {
	if !o.has(first) {
		return false
	}
	for _, field := range o.self.Value.Fields {
		if field.Text == second {
			o.r.report(diag.Errorf(field.At, codeBadValue, "%s cannot have both `%s` and `%s`", o.what, first, second).Helpf("%s", help))
			return true
		}
	}
	return false
}

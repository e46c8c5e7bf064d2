package spec

import "slices"

// conditionalOrders reads the `orders` of a component or of the platform.
func (r *reader) conditionalOrders(f Field) []*Order { return r.orderList(f, nil, r.conditionalOrder) }

// conditionalOrder reads an order that may have `when`, in the long form or beside the name of the short one.
func (r *reader) conditionalOrder(f Field) *Order {
	n := f.Value
	i := slices.IndexFunc(n.Fields, func(field Field) bool { return field.Text == "when" })
	if i >= 0 && len(n.Fields) > 1 {
		rest := *n
		if rest.Fields = slices.Delete(slices.Clone(n.Fields), i, i+1); !isLongOrder(&rest) {
			order := r.order(Field{f.Name, &rest})
			order.When = r.condition(n.Fields[i])
			return order
		}
	}
	if len(n.Fields) == 0 || !isLongOrder(n) {
		return r.order(f)
	}
	o := r.object(f, "an order")
	when := r.condition(o.take("when"))
	order := r.longOrder(o)
	order.When = when
	return order
}

// everyOrder lists the orders of the platform, of its bundles and of its users.
func (p *Platform) everyOrder() []*Order {
	orders := slices.Clone(p.Orders)
	for _, c := range p.Components {
		for _, version := range c.EveryVersion() {
			orders = append(orders, version.Orders...)
		}
	}
	for _, u := range p.Users {
		orders = append(orders, u.Orders...)
		for _, stage := range u.Stages {
			orders = append(orders, stage.Orders...)
		}
	}
	return orders
}

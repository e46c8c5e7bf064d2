package expr

// Cost is counted in bytes made or read, and other work is priced to match,
// so that the limit bounds both time and memory.
const (
	costLimit = 128 << 20
	// foldLimit is what the compiler spends on working out one constant ahead of time.
	foldLimit = 64 << 10
	// foldCost, for each byte of an expression, bounds what it spends on all the constants in it.
	foldCost = 256
	stepCost = 16
	itemCost = 128
)

// spend reports whether the budget covers cost. Once it is overdrawn it stays so.
func (e *evaluator) spend(cost int) bool {
	if e.account != nil {
		if e.spent += min(cost, costLimit); !e.account.spend(cost) {
			e.budget = -1
		}
	}
	if cost > e.budget {
		e.budget = -1
		return false
	}
	e.budget -= cost
	return true
}

// spendEach is spend for a product that may overflow.
func (e *evaluator) spendEach(count, cost int) bool {
	if cost > 0 && count > costLimit/cost {
		return e.spend(costLimit + 1)
	}
	return e.spend(max(count, 0) * cost)
}

// weigh pays for reading all of v. It comes before any walk over a value.
func (e *evaluator) weigh(v val) bool { return e.spend(v.Bulk(e.budget)) }

func tooCostly() val {
	v := failf("this expression takes too much work or memory").coded(codeCost).
		helpf("look for a very long range, loops within loops, or a value that doubles again and again")
	v.err.fatal, v.err.discreet = true, true
	return v
}

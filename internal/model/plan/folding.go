package plan

import (
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/words"
)

// Folded says once what refusals say of several instances of one resource. The one refusal names them all,
// and has the resource as its address.
func Folded(notices []Notice) []Notice {
	const instance = "\x00"
	var folded []Notice
	instances, places := map[Notice][]string{}, map[Notice]int{}
	for _, n := range notices {
		a, err := addr.Parse(n.Address)
		// `recover` settles one instance at a time.
		if n.Level != Refusal || n.Kind == KindRecover || err != nil || !a.Keyed {
			folded = append(folded, n)
			continue
		}
		common := n
		common.Address, common.Message = a.Node().String(), strings.ReplaceAll(n.Message, n.Address, instance)
		common.Help = strings.ReplaceAll(n.Help, words.Shell(n.Address), words.Shell(common.Address))
		if instances[common] = append(instances[common], n.Address); len(instances[common]) == 1 {
			places[common], folded = len(folded), append(folded, n)
		}
	}
	for common, all := range instances {
		if at, last := places[common], len(all)-1; last > 0 {
			common.Message = strings.ReplaceAll(common.Message, instance, "each of "+strings.Join(all[:last], ", ")+" and "+all[last])
			folded[at] = common
		}
	}
	return folded
}

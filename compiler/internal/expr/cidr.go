package expr

import (
	"math/big"
	"net/netip"

	"github.com/platc/platc/internal/model/value"
)

// cidrSubnet lengthens a prefix by some bits and fills them with a number, as Terraform's cidrsubnet does.
func cidrSubnet(_ *evaluator, name string, args []val) val {
	if !args[0].is(value.KindString) || !args[1].is(value.KindInt) || !args[2].is(value.KindInt) {
		return mismatch(name, args...).helpf("write it as cidrSubnet('10.0.0.0/16', 8, 2)")
	}
	prefix, err := netip.ParsePrefix(args[0].Text())
	if err != nil {
		return failf("%s is not a network prefix", quoted(args[0])).helpf("write it like 10.0.0.0/16 or fd00::/56")
	}
	newBits, number := args[1].AsInt(), big.NewInt(args[2].AsInt())
	spare := int64(prefix.Addr().BitLen() - prefix.Bits())
	if newBits < 0 || newBits > spare {
		return failf("cannot add %d bits to the prefix %s", newBits, prefix).helpf("it has room for 0 to %d", spare)
	}
	if number.Sign() < 0 || int64(number.BitLen()) > newBits {
		return failf("%d new bits leave no room for subnet number %s", newBits, number).helpf("numbers count from 0; use more bits or a smaller number")
	}
	bytes := prefix.Masked().Addr().AsSlice()
	number.Lsh(number, uint(spare-newBits)).Or(number, new(big.Int).SetBytes(bytes))
	address, _ := netip.AddrFromSlice(number.FillBytes(bytes))
	return str(netip.PrefixFrom(address, prefix.Bits()+int(newBits)).String())
}

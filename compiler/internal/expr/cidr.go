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
		return notAPrefix(args[0])
	}
	newBits, number := args[1].AsInt(), big.NewInt(args[2].AsInt())
	spare := int64(prefix.Addr().BitLen() - prefix.Bits())
	if newBits < 0 || newBits > spare {
		return failf("cannot add %d bits to the prefix %s", newBits, prefix).helpf("it has room for 0 to %d", spare)
	}
	if number.Sign() < 0 || int64(number.BitLen()) > newBits {
		return failf("%d new bits leave no room for subnet number %s", newBits, number).helpf("numbers count from 0; use more bits or a smaller number")
	}
	address := addressIn(prefix, number.Lsh(number, uint(spare-newBits)))
	return str(netip.PrefixFrom(address, prefix.Bits()+int(newBits)).String())
}

func notAPrefix(text val) val {
	return failf("%s is not a network prefix", quoted(text)).helpf("write it like 10.0.0.0/16 or fd00::/56")
}

// addressIn is the address so far into the network. The offset must fit.
func addressIn(prefix netip.Prefix, offset *big.Int) netip.Addr {
	bytes := prefix.Masked().Addr().AsSlice()
	address, _ := netip.AddrFromSlice(new(big.Int).Or(offset, new(big.Int).SetBytes(bytes)).FillBytes(bytes))
	return address
}

// cidrHost counts from the network's own address, or back from its last one, which is -1.
func cidrHost(_ *evaluator, name string, args []val) val {
	if !args[0].is(value.KindString) || !args[1].is(value.KindInt) {
		return mismatch(name, args...).helpf("write it as cidrHost('10.0.0.0/24', 5)")
	}
	prefix, err := netip.ParsePrefix(args[0].Text())
	if err != nil {
		return notAPrefix(args[0])
	}
	number, size := big.NewInt(args[1].AsInt()), new(big.Int).Lsh(big.NewInt(1), uint(prefix.Addr().BitLen()-prefix.Bits()))
	if number.Sign() < 0 {
		number.Add(number, size)
	}
	if number.Sign() < 0 || number.Cmp(size) >= 0 {
		return failf("%s has no host number %d", prefix, args[1].AsInt()).helpf("it has %s addresses, which count from 0, or back from -1", size)
	}
	return str(addressIn(prefix, number).String())
}

// cidrContains takes an address, or a prefix that must lie inside whole.
func cidrContains(_ *evaluator, name string, args []val) val {
	if !args[0].is(value.KindString) || !args[1].is(value.KindString) {
		return mismatch(name, args...).helpf("write it as cidrContains('10.0.0.0/8', '10.1.2.3')")
	}
	outer, err := netip.ParsePrefix(args[0].Text())
	if err != nil {
		return notAPrefix(args[0])
	}
	if address, err := netip.ParseAddr(args[1].Text()); err == nil {
		return boolean(outer.Contains(address) || outer.Contains(address.Unmap()))
	}
	inner, err := netip.ParsePrefix(args[1].Text())
	if err != nil {
		return failf("%s is neither an address nor a network prefix", quoted(args[1])).helpf("write it like 10.0.1.5 or 10.0.1.0/24")
	}
	return boolean(inner.Bits() >= outer.Bits() && outer.Contains(inner.Addr()))
}

package value

import "slices"

// Pulumi sends its special values as plain data with agreed contents. A map with SignatureKey is an asset, an
// archive, a secret or a reference, and each of seven texts is an unknown. Data that merely looks like that
// would be taken for the real thing: an "asset" makes the engine open any file.
const SignatureKey = "4dabf18193072939515e22adb298388d"

var unknownTexts = []string{
	"04da6b54-80e4-46f7-96ec-b56ff0331ba9", "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7", "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
	"6a19a0b0-7e62-4c92-b797-7f8e31da9cc2", "030794c1-ac77-496b-92df-f27374a8bd58", "e48ece36-62e2-4504-bad9-02848725956a",
	"dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
}

// LooksUnknown reports whether the engine would take this text for an unknown.
func (v Value) LooksUnknown() bool {
	return v.kind == KindString && slices.Contains(unknownTexts, v.text)
}

// LooksSpecial reports whether the engine would take the value itself for one of its special values.
func (v Value) LooksSpecial() bool {
	_, signed := v.fields[SignatureKey]
	return signed || v.LooksUnknown()
}

// Vouched says of a signature whether it is meant as one: the catalog spells it out, or a resource gave it.
// Unlike a mark, that does not pass to what is computed from it.
func (v Value) Vouched(vouched bool) Value {
	v.vouched = vouched
	return v
}

// IsVouched reports what Vouched has said.
func IsVouched(v Value) bool { return v.vouched }

// IsForged reports whether the value looks special and nobody has vouched for it.
func (v Value) IsForged() bool {
	signature := v.fields[SignatureKey]
	return v.LooksSpecial() && !v.IsAssetOrArchive() && (!signature.vouched || signature.kind == KindMap)
}

package value

import (
	"maps"
	"strings"
)

// An asset is the content of one file, and an archive that of several. Each is a map with a signature, as Pulumi sends it:
//
//	{SignatureKey: …, hash: SHA-256, path: ".platc/assets/0123456789abcdef/files/logo.png"}
//	{SignatureKey: …, hash: SHA-256, text: "…"}             an asset only
//	{SignatureKey: …, assets: {NAME: an asset or archive}}  an archive only
const (
	assetSignature   = "c44067f5952c0a294b673a41bacd8c17"
	archiveSignature = "0def7320c3a5731c473e5ecbe6d01bc7"
)

// emptyHash is all that Pulumi keeps of an empty text.
const emptyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

// CopiesDir is where providers find the files of assets, from the platform's folder. Each is in a folder named for its content.
const CopiesDir = ".platc/assets"

// Asset makes an asset of its fields.
func Asset(fields map[string]Value) Value { return signed(assetSignature, fields) }

// Archive makes an archive of its fields.
func Archive(fields map[string]Value) Value { return signed(archiveSignature, fields) }

// signed vouches for the map and not for its signature. So a map that an expression builds from its fields,
// as merge(asset('a'), params.x) does, is data again.
func signed(signature string, fields map[string]Value) Value {
	fields = maps.Clone(fields)
	fields[SignatureKey] = String(signature)
	return Map(fields).Vouched(true)
}

// IsAsset reports whether the value is an asset that a function or a resource gave.
func (v Value) IsAsset() bool { return v.vouched && v.fields[SignatureKey].text == assetSignature }

// IsArchive is IsAsset for an archive.
func (v Value) IsArchive() bool { return v.vouched && v.fields[SignatureKey].text == archiveSignature }

// IsAssetOrArchive reports whether the value is either.
func (v Value) IsAssetOrArchive() bool { return v.IsAsset() || v.IsArchive() }

// CopiedFrom gives the name that an asset's or archive's file has in the platform's folder, if its path is that of a copy.
func (v Value) CopiedFrom() (string, bool) {
	rest, copied := strings.CutPrefix(v.Get("path").Text(), CopiesDir+"/")
	_, name, _ := strings.Cut(rest, "/")
	return name, copied
}

// Unpacked lists the parts of an asset or archive that would give it away if it were secret. Its signature is not
// one, nor is a plain file beside a secret in an archive: other values have those too. Any other value is left as it is.
func (v Value) Unpacked() Value {
	if !v.IsAssetOrArchive() {
		return v
	}
	parts := []Value{v.fields["text"], v.fields["hash"], v.fields["path"], v.fields["uri"]}
	for _, member := range v.fields["assets"].fields {
		if _, copied := member.CopiedFrom(); !copied || member.IsSecret() {
			parts = append(parts, member)
		}
	}
	return List(parts...).Marked(v.marks)
}

// Legible is the value with each asset and archive as a plan shows it: {asset: NAME, sha256: …}, {textAsset: TEXT},
// {archive: NAME, sha256: …} or {archive: {NAME: …}}.
func (v Value) Legible() Value {
	if !v.Holds(Value.IsAssetOrArchive) {
		return v
	}
	return v.Rewritten(func(part Value) Value {
		if !part.IsAssetOrArchive() {
			return part
		}
		kind, name := "asset", part.fields["path"]
		if part.IsArchive() {
			kind = "archive"
		}
		if source, copied := part.CopiedFrom(); copied {
			name = String(source).Marked(name.marks)
		} else if name.IsNull() {
			name = part.fields["uri"]
		}
		shown := map[string]Value{kind: name, "sha256": part.fields["hash"]}
		if text, ok := part.fields["text"]; ok {
			shown = map[string]Value{"textAsset": text}
		} else if part.IsAsset() && name.IsNull() && part.fields["hash"].text == emptyHash {
			shown = map[string]Value{"textAsset": String("")}
		} else if members := part.fields["assets"]; members.Len() > 0 {
			shown = map[string]Value{kind: members}
		}
		maps.DeleteFunc(shown, func(_ string, field Value) bool { return field.IsNull() })
		return Map(shown).Marked(part.marks)
	})
}

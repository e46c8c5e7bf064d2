package addr

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// maxLabel leaves room, in the 63 characters of a DNS label, for the suffix that providers add.
const maxLabel = 54

// MaxSlug is how much of its text a HashedLabel keeps.
const MaxSlug = maxLabel - 11

var unsafeRun = regexp.MustCompile(`[^a-z0-9]+`)

// IsLabel reports whether the text can go into a cloud's names as it is.
func IsLabel(text string) bool { return slug(text, maxLabel) == text }

// HashedLabel makes a label of any text, and ends it with a hash of what tells it from all others.
func HashedLabel(text, exact string) string {
	sum := sha256.Sum256([]byte(exact))
	return slug(text, MaxSlug) + "-" + hex.EncodeToString(sum[:5])
}

func slug(text string, limit int) string {
	text = strings.Trim(unsafeRun.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(text[:min(len(text), limit)], "-")
}

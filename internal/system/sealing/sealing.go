// Package sealing encrypts the value of a secret param so that it can be kept in an order file.
//
// A sealed text is a stored format, which docs/secrets.md describes:
//
//	v1:shop/prod/app/apiKey:5f0c1e9a:YWdlLWVuY3J5cHRpb24…
//	   place                audience age's output, in base64url
//
// The place and the audience are in the clear, so that a check without the key can tell a text that was pasted or is
// out of date. Anyone can edit them. What binds the text is the copy of the place inside the encryption.
package sealing

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"filippo.io/age"
)

const version = "v1"

// Largest is the size of the largest value, in bytes. Sealed, it still fits in an expression.
const Largest = 48 << 10

// Place is the one param for which a value is sealed.
type Place struct {
	Project, Stage string
	// Name is the ordered name, and Kind the one in the catalog. An order can reuse a name for another component.
	Name, Kind string
	Param      string
}

// String gives shop/prod/app/apiKey, or for a further instance shop/prod/reporting=database/password.
func (p Place) String() string {
	component := p.Name
	if p.Kind != p.Name {
		component += "=" + p.Kind
	}
	return strings.Join([]string{p.Project, p.Stage, component, p.Param}, "/")
}

// Text is a sealed value.
type Text struct{ place, audience, data string }

func (t Text) String() string {
	return strings.Join([]string{version, t.place, t.audience, t.data}, ":")
}

// Expression is the text as an order file holds it.
func (t Text) Expression() string { return "${sealed('" + t.String() + "')}" }

// IsFor reports whether the text says that it was sealed to exactly these recipients.
func (t Text) IsFor(recipients []string) bool { return t.audience == audienceOf(recipients) }

// preamble comes before the value, inside the encryption.
func (t Text) preamble() string { return version + ":" + t.place + "\n" }

func audienceOf(recipients []string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(recipients))), "\n")))
	return hex.EncodeToString(sum[:4])
}

var (
	wholeCall    = regexp.MustCompile(`^\$\{\s*sealed\(\s*(?:'([^'\\]*)'|"([^"\\]*)")\s*\)\s*\}$`)
	firstVersion = regexp.MustCompile(`^v1:([^:\s]+):([0-9a-f]{8}):([\w-]+)$`)
	laterVersion = regexp.MustCompile(`^v(?:[2-9]|[1-9]\d+):[^:\s]+:`)
)

// Argument gives the text in ${sealed('…')}, if that call is all of the expression.
func Argument(expression string) (string, bool) {
	match := wholeCall.FindStringSubmatch(expression)
	if match == nil {
		return "", false
	}
	return match[1] + match[2], true
}

// Parse reads a text that stands at a place. Its errors do not quote the text, which may be a secret that was never sealed.
func Parse(text string, at Place) (Text, error) {
	match := firstVersion.FindStringSubmatch(text)
	switch {
	case laterVersion.MatchString(text):
		return Text{}, ErrNewer
	case match == nil:
		return Text{}, errors.New("it is not a text that `platc order --seal` has written")
	case match[1] != at.String():
		return Text{}, fmt.Errorf("it was sealed for %s, and stands at %s", match[1], at)
	}
	return Text{place: match[1], audience: match[2], data: match[3]}, nil
}

// ErrNewer is the error for a text in a later format.
var ErrNewer = errors.New("it was sealed by a newer platc")

// IsRecipient reports whether the text is one public key of age's.
func IsRecipient(text string) bool {
	_, err := age.ParseRecipients(strings.NewReader(text))
	return err == nil && !strings.ContainsAny(text, "\r\n")
}

// Seal encrypts a value so that the key of any recipient opens it. It needs no key itself.
func Seal(plain string, at Place, recipients []string) (Text, error) {
	if err := checkValue(plain); err != nil {
		return Text{}, err
	}
	to, err := age.ParseRecipients(strings.NewReader(strings.Join(recipients, "\n")))
	if err != nil {
		return Text{}, err
	}
	t := Text{place: at.String(), audience: audienceOf(recipients)}
	reader, err := age.EncryptReader(strings.NewReader(t.preamble()+plain), to...)
	if err != nil {
		return Text{}, err
	}
	data, err := io.ReadAll(reader)
	t.data = base64.RawURLEncoding.EncodeToString(data)
	return t, err
}

func checkValue(plain string) error {
	switch {
	case plain == "":
		return errors.New("the value is empty")
	case len(plain) > Largest:
		return fmt.Errorf("the value is larger than %d KiB", Largest>>10)
	case !utf8.ValidString(plain) || strings.ContainsRune(plain, 0):
		return errors.New("the value is not UTF-8 text; give other data in base64")
	}
	return nil
}

var errDamaged = errors.New("it has been altered since it was sealed")

func (t Text) open(keys []age.Identity) (string, error) {
	data, err := base64.RawURLEncoding.DecodeString(t.data)
	if err != nil {
		return "", errDamaged
	}
	reader, err := age.Decrypt(bytes.NewReader(data), keys...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return "", KeyError("no key in the file that " + KeyVariable + " names opens it")
	} else if err != nil {
		return "", errDamaged
	}
	content, err := io.ReadAll(reader)
	if err != nil {
		return "", errDamaged
	}
	plain, bound := strings.CutPrefix(string(content), t.preamble())
	if !bound {
		return "", errors.New("it was sealed for another place than the one that it names")
	}
	// The recipients are public, so the text need not come from Seal.
	if err := checkValue(plain); err != nil {
		return "", err
	}
	return plain, nil
}

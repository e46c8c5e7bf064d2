package sealing

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
)

const canary = "canary-81f3"

var home = Place{Project: "shop", Stage: "prod", Name: "app", Kind: "app", Param: "apiKey"}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func keyringOf(t *testing.T, content string) *Keyring {
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(KeyVariable, file)
	return TakeKeyring()
}

func TestOpensOnlyAtItsPlace(t *testing.T) {
	key := must(age.GenerateX25519Identity())
	keys, text := keyringOf(t, key.String()), must(Seal(canary, home, []string{key.Recipient().String()})).String()
	if plain, err := keys.Open(must(Parse(text, home))); plain != canary {
		t.Fatalf("it opens as %q: %v", plain, err)
	}
	for _, move := range []func(*Place){
		func(p *Place) { p.Project = "blog" }, func(p *Place) { p.Stage = "dev" }, func(p *Place) { p.Name = "second" },
		func(p *Place) { p.Kind = "echo" }, func(p *Place) { p.Param = "api" },
	} {
		other := home
		move(&other)
		if _, err := Parse(text, other); err == nil {
			t.Errorf("it is taken at %s", other)
		}
		relabelled := must(Parse(strings.Replace(text, home.String(), other.String(), 1), other))
		if plain, err := keys.Open(relabelled); err == nil || strings.Contains(plain+err.Error(), canary) {
			t.Errorf("relabelled for %s, it gives %q and %v", other, plain, err)
		}
	}
	for cut := len(text) - 1; cut > 0; cut-- {
		if short, err := Parse(text[:cut], home); err == nil {
			if _, err := keys.Open(short); err == nil {
				t.Fatalf("its first %d characters open", cut)
			}
		}
	}
	if _, err := Parse("v2"+text[2:], home); !errors.Is(err, ErrNewer) {
		t.Errorf("a later version gives %v", err)
	}
}

func TestEachRecipientOpens(t *testing.T) {
	a, b, stranger := must(age.GenerateX25519Identity()), must(age.GenerateX25519Identity()), must(age.GenerateX25519Identity())
	to := []string{a.Recipient().String(), b.Recipient().String()}
	text := must(Seal(canary, home, to))
	if !text.IsFor([]string{to[1], to[0], to[1]}) || text.IsFor(to[:1]) {
		t.Error("the audience must be the set of the recipients")
	}
	for content, opens := range map[string]bool{
		a.String(): true, "# two\r\n" + stranger.String() + "\r\n" + b.String() + "\r\n": true, stranger.String(): false,
		" " + a.String() + " \n \n": true, "key=" + a.String(): false, "": false,
	} {
		plain, err := keyringOf(t, content).Open(text)
		_, aboutKey := errors.AsType[KeyError](err)
		if (plain == canary) != opens || aboutKey == opens || err != nil && strings.Contains(err.Error(), "AGE-SECRET") {
			t.Errorf("opens should be %v, and it gives %q and %v", opens, plain, err)
		}
	}
	if _, set := os.LookupEnv(KeyVariable); set {
		t.Error("the variable is still in the environment")
	}
}

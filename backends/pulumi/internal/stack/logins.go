package stack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/packages"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// A refresh or a delete runs no program, so the engine starts its providers from their entries in the state.
// Those have the config of the last apply. The credentials and the plugin come from the spec as it is now.

func (s *Stack) IsTerraform(provider addr.Address) bool {
	declared := s.Program.Providers[provider]
	return declared != nil && packages.IsTerraform(declared.Package.Request())
}

func (s *Stack) declarationOf(state *ledger.Ledger, provider ledger.Place) (compiler.Declaration, bool) {
	if provider.Role != ledger.Provider || provider.Child {
		return compiler.Declaration{}, false
	}
	recorded := state.Record.History.Components[provider.Owner.Component]
	kind := words.Versioned(recorded.Kind, recorded.Version)
	for _, c := range s.Program.Components {
		if c.Name == provider.Owner.Component {
			kind = cmp.Or(kind, words.Versioned(c.Kind, c.Version))
		}
	}
	if home := provider.Owner.Home(); provider.Owner.IsIncluded() {
		was, now := state.Record.History.Included[home.String()], cmp.Or(s.Program.Included[home], &compiler.Component{})
		kind = cmp.Or(words.Versioned(was.Kind, was.Version), words.Versioned(now.Kind, now.Version))
	}
	return s.Program.Declaration(provider.Owner, kind)
}

// CredentialsOf is null for a provider that has none. One that has lost them with its declaration is an error:
// it would log in as whoever the environment says, and so perhaps to another account.
func (s *Stack) CredentialsOf(state *ledger.Ledger, provider ledger.Place) (value.Value, error) {
	declared, found := s.declarationOf(state, provider)
	at := s.At(provider.Owner)
	switch {
	case !found && state.Record.Credentials[provider.Address] && s.Program.Providers[provider.Owner] == nil:
		return value.Null(), diag.List{diag.Errorf(at, codeProvider, "%s logs in with `credentials`, which are not stored, and its declaration is gone", provider.Address).
			Helpf("declare it again, under the same name and with its `credentials`, until its objects are deleted or have another provider")}
	case declared.Credentials == nil:
		return value.Null(), nil
	case !s.Engine.Embedded():
		return value.Null(), diag.List{diag.Errorf(at, codeProvider, "%s has `credentials`, which Pulumi's CLI would store in the state", provider.Address).
			Helpf("unset PLATC_PULUMI and use a self-managed `state`; or give the provider its login through its own environment variables")}
	}
	return declared.Credentials()
}

// Credentials answers engine.Run's question of that name, and sees to it that they are blanked in errors.
func (r *Report) Credentials(provider resource.URN) (value.Value, error) {
	credentials, err := r.stack.CredentialsOf(r.state, r.PlaceOf(provider))
	r.Redactor.logins.AddValue(credentials)
	return credentials, err
}

// CheckCredentials makes sure, before a run needs them, that the credentials of these entries' providers can be had.
func (s *Stack) CheckCredentials(state *ledger.Ledger, entries []*ledger.Entry) error {
	checked := map[resource.URN]bool{}
	for _, e := range entries {
		if provider := e.ProviderURN(); !checked[provider] {
			checked[provider] = true
			if _, err := s.CredentialsOf(state, state.PlaceOf(provider)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stack) HasCredentials(state *ledger.Ledger, provider ledger.Place) bool {
	declared, _ := s.declarationOf(state, provider)
	return declared.Credentials != nil
}

// UseCurrentPlugins gives the providers of a state the version and the program that the spec names now.
// The old ones may be gone from this machine, or unable to log in.
func (s *Stack) UseCurrentPlugins(state *ledger.Ledger, which func(provider ledger.Place) bool) {
	for _, e := range state.Entries {
		if e.Role == ledger.Provider && which(e.Place) {
			s.useCurrentPlugin(state, e, e.Place)
		}
	}
}

func AnyProvider(ledger.Place) bool { return true }

// IsUnused tells the providers that a run of the program does not register.
func (s *Stack) IsUnused(provider ledger.Place) bool {
	return s.Program.Providers[provider.Owner] == nil
}

func (s *Stack) useCurrentPlugin(state *ledger.Ledger, e *ledger.Entry, as ledger.Place) {
	declared, found := s.declarationOf(state, as)
	inputs, pkg := e.Properties(), declared.Package
	if !found || ledger.ProviderType(pkg.Name) != string(e.Type) {
		return
	}
	plugin, err := s.Packages.Registration(pkg.Request())
	if err != nil {
		return // The stored one may still work.
	}
	internal, version := value.Path{{Key: "__internal"}}, value.Path{{Key: "version"}}
	// A Pulumi package and a Terraform provider of one name share neither types nor settings.
	if stored, _ := inputs.At(internal.Child("name")); stored.Text() != plugin.Internal().Get("name").Text() {
		return
	}
	if _, stored := inputs.At(internal); stored || plugin.Package != nil {
		inputs = inputs.With(internal, plugin.Internal())
	}
	assignment := []compiler.Assignment{{Path: version}}
	if plugin.Version != "" {
		assignment[0].Value = value.String(plugin.Version)
	}
	e.Inputs, e.Outputs = property.ToMap(rules.Assign(inputs, assignment)), property.ToMap(rules.Assign(property.FromMap(e.Outputs), assignment))
}

// soundsLikeLogin goes by words, because providers have no code for a failed login. It only adds advice.
var soundsLikeLogin = regexp.MustCompile(`(?i)authenticat|unauthori[sz]ed|log ?in\b|logged in|credential|password|token|expired`)

// WithLoginHelp gives the way out where a provider that ran from its stored config could not log in.
func (s *Stack) WithLoginHelp(state *ledger.Ledger, err error) error {
	if err == nil || !soundsLikeLogin.MatchString(err.Error()) {
		return err
	}
	failed, text := map[string]bool{}, err.Error()
	for _, failure := range errorsIn[*backends.Failure](err) {
		failed[failure.Address] = true
	}
	helps := map[string]bool{}
	for _, e := range state.Entries {
		provider := state.PlaceOf(e.ProviderURN())
		implicated := failed[e.Address] || failed[provider.Address] || strings.Contains(text, string(e.ProviderURN())+"'")
		if !e.IsReal() || e.Type.Package() == builtin.Package || !implicated || provider.Child || s.HasCredentials(state, provider) {
			continue
		}
		way := "move it to the provider's `credentials`, which every command reads anew"
		if _, declared := s.declarationOf(state, provider); !declared {
			way = "declare the provider, which the spec now does not, with the new login under `credentials`"
		}
		helps[fmt.Sprintf("%s ran with the `config` that its last apply stored\n  help: if the login in there no longer works, %s", provider.Address, way)] = true
	}
	for _, help := range slices.Sorted(maps.Keys(helps)) {
		err = errors.Join(err, errors.New(help))
	}
	return err
}

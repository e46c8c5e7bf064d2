package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
)

// machineName is how Pulumi names a plugin's release for one kind of machine.
var machineName = regexp.MustCompile(`^(linux|darwin|windows)-(amd64|arm64)$`)

// plugin reads the keys of a provider that say where its plugin comes from, and what it is told to serve.
func (r *reader) plugin(o *object, p *Provider) *shape.Plugin {
	keys := []string{"downloadUrl", "checksums", "plugin", "parameters"}
	plugin := &shape.Plugin{DownloadURL: r.downloadURL(o.take("downloadUrl")), Checksums: r.checksums(o.take("checksums"))}
	name := r.literal(o.take("plugin"))
	for _, parameter := range r.literals(o.take("parameters")) {
		plugin.Name, plugin.Parameters = cmp.Or(name.Text, p.Package.Text), append(plugin.Parameters, parameter.Text)
	}
	first := slices.IndexFunc(keys, o.has)
	switch {
	case first < 0:
		return nil
	case p.Terraform.Text != "":
		r.report(diag.Errorf(o.self.Value.Get(keys[first]).At, codeBadValue, "`%s` is for a Pulumi plugin, and does nothing beside `terraform`", keys[first]).
			Helpf("remove it; `terraform` takes a name in a registry, or the path of a program"))
		return nil
	case name.Text != "" && plugin.Parameters == nil:
		r.report(diag.Errorf(name.At, codeMissingKey, "`plugin` does nothing without `parameters`").Helpf("add `parameters`, or name the plugin with `package`"))
	}
	o.require("version: 1.2.0", "version")
	return plugin
}

// placeholder is what Pulumi fills in when it downloads. It looks like an expression, and is none.
var placeholder = regexp.MustCompile(`\$\{(NAME|VERSION|OS|ARCH)\}`)

func (r *reader) downloadURL(f Field) string {
	n := r.template(f)
	if n == nil {
		return ""
	}
	written := Name{n.Value.Text(), n.At}
	// Pulumi parses the address first, so a placeholder can only be in its path.
	switch address, err := url.Parse(written.Text); {
	case strings.Contains(placeholder.ReplaceAllString(written.Text, ""), "${"):
		r.wrong(f, "plain text", "write the address itself; Pulumi fills in only ${NAME}, ${VERSION}, ${OS} and ${ARCH}")
	case err != nil || address.Host == "" || !slices.Contains([]string{"https", "http", "github", "gitlab"}, address.Scheme):
		r.report(diag.Errorf(written.At, codeBadValue, "`downloadUrl` is not the address of a plugin's releases").
			Helpf("start it with https://, github:// or gitlab://, as in github://api.github.com/OWNER"))
	case address.User != nil:
		mask(f.Value)
		r.report(diag.Errorf(f.At, codeBadValue, "`downloadUrl` holds a login, which would be stored in the state as plain text").
			Helpf("take it out, and set PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES=URL=URL-WITH-LOGIN where platc runs"))
	default:
		return written.Text
	}
	return ""
}

func (r *reader) checksums(f Field) (sums map[string][]byte) {
	for _, field := range r.entries(f) {
		written := r.literal(field)
		sum, err := hex.DecodeString(strings.TrimPrefix(written.Text, "sha256:"))
		switch {
		case !machineName.MatchString(field.Text):
			r.report(diag.Errorf(field.At, codeBadValue, "%s is no system that plugins are released for", quote(field.Text)).
				Helpf("write linux, darwin or windows, and then -amd64 or -arm64"))
		case err != nil || len(sum) != sha256.Size:
			if written.Text != "" {
				r.wrong(field, "a SHA-256 in 64 hexadecimal digits", "give what `sha256sum` prints for the release's .tar.gz")
			}
		case sums == nil:
			sums = map[string][]byte{field.Text: sum}
		default:
			sums[field.Text] = sum
		}
	}
	return sums
}

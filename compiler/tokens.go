package compiler

import (
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/spec"
)

var terraformName = regexp.MustCompile(`^[a-z0-9]+(_[a-z0-9]+)+$`)

// tokenHelp is the way out for a text that has not the form of a token.
func tokenHelp(text string) string {
	if !terraformName.MatchString(text) {
		return "start with the package, as in platc:Command or aws:ec2:Route"
	}
	words := strings.Split(text, "_")
	name := ""
	for _, word := range words[1:] {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return "write Terraform's resource as `" + words[0] + ":" + name + "`, and its data source as `" + words[0] + ":get" + name + "`"
}

func unknownToken(token spec.Name, noun string, all []string) diag.Diagnostic {
	pkg, _, _ := strings.Cut(token.Text, ":")
	written := shape.ShortToken(token.Text)
	short := make([]string, len(all))
	for i, full := range all {
		short[i] = shape.ShortToken(full)
	}
	help := suggest(written, short, "see the package's documentation")
	if same := namesakes(written, short); len(same) > 0 {
		meant, ok := diag.Closest(written, same)
		if !ok {
			meant = same[0]
		}
		help = "did you mean `" + meant + "`?"
	}
	hasModule := func(token string) bool { return strings.Count(token, ":") > 1 }
	if hasModule(written) && len(short) > 0 && !slices.ContainsFunc(short, hasModule) {
		help += " (This package has no modules. With a Terraform provider, aws_db_instance is aws:DbInstance.)"
	}
	return diag.Errorf(token.At, codeUnknownType, "%s has no %s %s", pkg, noun, token.Text).Helpf("%s", help)
}

// namesakes are the tokens that name the same thing in another package's style, or else in another module.
// Pulumi's aws:s3:Bucket and random:RandomPassword are aws:S3Bucket and random:Password on Terraform's providers.
func namesakes(written string, tokens []string) (found []string) {
	module, name := bareName(written)
	var elsewhere []string
	for _, token := range tokens {
		switch itsModule, itsName := bareName(token); {
		// Without the second test, a database would be led to aws:Instance, which is a virtual machine.
		case itsModule+itsName == module+name, module == "rds" && itsModule+itsName == "db"+name:
			found = append(found, token)
		case itsName == name:
			elsewhere = append(elsewhere, token)
		}
	}
	if len(found) == 0 {
		return elsewhere
	}
	return found
}

// bareName gives a short token's module and name in small letters, without what one style has and another lacks.
func bareName(token string) (module, name string) {
	parts := strings.Split(strings.ToLower(strings.ReplaceAll(token, "_", "")), ":")
	if len(parts) > 2 {
		module = parts[1]
	}
	return module, strings.TrimPrefix(strings.TrimPrefix(parts[len(parts)-1], "get"), parts[0])
}

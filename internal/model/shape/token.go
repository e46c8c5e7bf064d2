package shape

import "strings"

// FullToken guesses a token's full form without a schema: platc:Command is platc:index:Command.
// A token with a module stays as it is, since only the schema knows whether the package repeats the name in it.
func FullToken(token string) string {
	if pkg, name, ok := strings.Cut(token, ":"); ok && !strings.Contains(name, ":") {
		return pkg + ":index:" + name
	}
	return token
}

// ShortToken is the form that people write: aws:ec2/route:Route is aws:ec2:Route, and aws:index/vpc:Vpc is aws:Vpc.
func ShortToken(token string) string {
	pkg, module, name := splitToken(token)
	switch {
	case name == "":
		return token
	case module == "":
		return pkg + ":" + name
	}
	return pkg + ":" + module + ":" + name
}

// SameToken reports whether two tokens, each short or full, name the same thing.
func SameToken(a, b string) bool {
	aPkg, aModule, aName := splitToken(a)
	bPkg, bModule, bName := splitToken(b)
	return aPkg == bPkg && aModule == bModule && aName == bName
}

// splitToken gives the module without what is implied: index, and a last part that repeats the name.
func splitToken(token string) (pkg, module, name string) {
	pkg, rest, _ := strings.Cut(token, ":")
	module, name, ok := strings.Cut(rest, ":")
	if !ok {
		return pkg, "", rest
	}
	if i := strings.LastIndexByte(module, '/'); i >= 0 && strings.EqualFold(module[i+1:], name) {
		module = module[:i]
	}
	if module == "index" {
		module = ""
	}
	return pkg, module, name
}

func find[T any](described map[string]*T, token string) (*T, bool) {
	if found := described[FullToken(token)]; found != nil {
		return found, true
	}
	best := ""
	for full := range described {
		if (best == "" || full < best) && SameToken(full, token) {
			best = full
		}
	}
	return described[best], described[best] != nil
}

package expr

import (
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// foreignFunctions has platc's way to write the functions of Terraform and of Pulumi YAML, by their names in lower case.
var foreignFunctions = map[string]string{
	"abs": "math.abs(n)", "ceil": "math.ceil(n)", "floor": "math.floor(n)", "signum": "math.sign(n)",
	"max": "math.greatest(a, b)", "min": "math.least(a, b)", "range": "lists.range(n)",

	"tostring": "string(v)", "tonumber": "int(v) or double(v)", "parseint": "int(text)", "tobool": "bool(v)",
	"tolist": "the list itself", "tomap": "the map itself", "toset": "list.distinct().sort()",
	"try": "coalesce(a.?b, default)", "can": "has(a.b)", "lookup": "map[?key].orValue(default)",
	"sensitive": "secret(v)",

	"length": "size(v)", "concat": "list + list", "element": "list[i % size(list)]", "select": "list[i]",
	"one": "list.first()", "singleornone": "list.first()", "alltrue": "list.all(x, x)", "anytrue": "list.exists(x, x)",
	"index":           "list.transformList(i, x, x == wanted, i)[0]",
	"coalescelist":    "size(a) > 0 ? a : b",
	"zipmap":          "names.transformMapEntry(i, name, {name: list[i]})",
	"chunklist":       "lists.range((size(list) + n - 1) / n).map(i, list.slice(i * n, math.least(i * n + n, size(list))))",
	"setunion":        "(a + b).distinct()",
	"setintersection": "a.filter(x, x in b)",
	"setsubtract":     "a.filter(x, !(x in b))",
	"setproduct":      "a.map(x, b.map(y, [x, y])).flatten(), or a forEach with two lists",

	"lower": "text.lowerAscii()", "upper": "text.upperAscii()", "trimspace": "text.trim()", "strrev": "text.reverse()",
	"substr": "text.substring(start, end)", "strcontains": "text.contains(part)", "chomp": `regex.replace(text, r'[\r\n]+$', '')`,
	"startswith": "text.startsWith(prefix)", "endswith": "text.endsWith(suffix)",
	"join": "list.join(',')", "split": "text.split(',')", "formatlist": "list.map(x, '%s'.format([x]))",
	"regex": "regex.extract(text, pattern)", "regexall": "regex.extractAll(text, pattern)",
	"basename": "path.split('/').last()", "dirname": "regex.replace(path, '/[^/]*$', '')",

	"jsonencode": "toJson(v)", "jsondecode": "fromJson(text)", "yamlencode": "toYaml(v)", "yamldecode": "fromYaml(text)",
	"base64encode": "base64.encode(text)", "tobase64": "base64.encode(text)",
	"base64decode": "base64.decode(text)", "frombase64": "base64.decode(text)",

	"templatefile": "template('path', values)", "readfile": "file('path')", "filebase64": "base64.encode(file('path'))",
	"filemd5": "md5(file('path'))", "filesha256": "sha256(file('path'))", "filebase64sha256": "base64Sha256(file('path'))",
	"fileasset": "asset('path')", "stringasset": "textAsset(text)", "filearchive": "archive('folder')",
	"assetarchive": "archive({'name': asset('path')})",

	"cidrsubnets": "lists.range(n).map(i, cidrSubnet(prefix, newBits, i))", "timeadd": "timestamp(text) + duration('1h')",
	"uuid": "a platc:Random resource", "invoke": "an entry under `lookups`", "stackreference": "a platc:stack lookup",
}

// foreignNames does the same for the names that their expressions start with.
var foreignNames = map[string]string{
	"var": "params.NAME or vars.NAME", "local": "locals.NAME", "data": "lookups.NAME",
	"module":    "components.NAME.OUTPUT, or resources.NAME.OUTPUT for an include",
	"count":     "each.NAME, with `forEach: {NAME: \"${lists.range(n)}\"}`",
	"path":      "a path from the platform's folder, as in file('files/a.txt')",
	"terraform": "stage", "pulumi": "stage for the stack, and user for the project",
}

func respelling(spelling string) string { return "in platc that is " + spelling }

// pulumiCall warns of a key such as fn::toJSON. It is no error, since the map may be a Pulumi program that is sent somewhere.
func pulumiCall(key spec.Name) (diag.Diagnostic, bool) {
	name, ok := strings.CutPrefix(key.Text, "fn::")
	if !ok {
		return diag.Diagnostic{}, false
	}
	help := "write an expression, ${…}; docs/expressions.md lists the functions"
	if spelling := foreignFunctions[strings.ToLower(name)]; spelling != "" {
		help = respelling(spelling)
	}
	for own, f := range functions() {
		if strings.EqualFold(own, name) && f.method == nil {
			help = respelling("${" + f.usage + "}")
		}
	}
	d := diag.Errorf(key.At, codeUnknownName, "a key that starts with fn:: calls nothing here, and stays a key").Helpf("%s", help)
	d.Warning = true
	return d, true
}

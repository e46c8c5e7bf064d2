package tfstate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const providerOfTests = `"provider": "provider[\"registry.opentofu.org/acme/shop\"]"`

func stateOf(resources ...string) string {
	return `{"version": 4, "terraform_version": "1.11.5", "resources": [` + strings.Join(resources, ",") + `]}`
}

func resourceOf(module, name, instances string) string {
	return fmt.Sprintf(`{"module": %q, "mode": "managed", "type": "shop_item", "name": %q, %s, "instances": [%s]}`, module, name, providerOfTests, instances)
}

func mustRead(t *testing.T, state string) []*Object {
	t.Helper()
	objects, err := Read([]byte(state))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestAddressesAndDependencies(t *testing.T) {
	const plain, needy = `"attributes": {"id": "1"}`, `"attributes": {"id": "1"}, "dependencies": ["shop_item.base", "module.db.shop_item.role", "data.shop_item.seen"]`
	var got []string
	for _, o := range mustRead(t, stateOf(
		`{"mode": "data", "type": "shop_item", "name": "seen", `+providerOfTests+`, "instances": [{`+plain+`}]}`,
		resourceOf("", "base", `{"index_key": 0, `+plain+`}, {"index_key": 1, `+plain+`}`),
		resourceOf(`module.db["a.b"]`, "role", `{`+plain+`}`),
		resourceOf(`module.db["module"]`, "role", `{`+plain+`}`),
		resourceOf(`module.db["a.b"].module.users[3]`, "user", `{"index_key": "say \"${hi}\"", `+needy+`}`),
	)) {
		line := fmt.Sprint(o.Address, " ", o.Path)
		for _, need := range o.DependsOn {
			line += " needs " + need.Address
		}
		got = append(got, line)
	}
	want := []string{
		`shop_item.base[0] [{base 0 true}]`,
		`shop_item.base[1] [{base 1 true}]`,
		`module.db["a.b"].shop_item.role [{db a.b true} {role  false}]`,
		`module.db["module"].shop_item.role [{db module true} {role  false}]`,
		`module.db["a.b"].module.users[3].shop_item.user["say \"$${hi}\""] [{db a.b true} {users 3 true} {user say "${hi}" true}]` +
			` needs module.db["a.b"].shop_item.role needs shop_item.base[0] needs shop_item.base[1]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestProviders(t *testing.T) {
	for text, want := range map[string]Provider{
		`provider["registry.terraform.io/hashicorp/aws"]`:      {Source: "registry.terraform.io/hashicorp/aws"},
		`module.provider.provider["example.com/a/aws"].west`:   {Source: "example.com/a/aws", Alias: "west"},
		`provider["example.com/a/aws"].by_region["eu-west-1"]`: {Source: "example.com/a/aws", Alias: "by_region"},
		`provider.aws.west`: {Source: "aws", Alias: "west"},
	} {
		if got, ok := parseProvider(text); !ok || got != want {
			t.Errorf("%s is read as %+v", text, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	const secret = `"attributes": {"password": "hunter2"}`
	item := func(instances string) string { return stateOf(resourceOf("", "a", instances)) }
	for _, c := range []struct{ state, want string }{
		{`{"version": 5, "terraform_version": "2.0.0", "resources": {}}`, "has format 5"},
		{`{"version": 3, "terraform_version": "0.11.14", "modules": []}`, "before Terraform 0.12"},
		{`{"lineage": "x", "encrypted_data": "aGk=", "encryption_version": "v0"}`, "has encrypted this state"},
		{`{"format_version": "1.0", "terraform_version": "1.9.0", "values": {}}`, "`show -json`"},
		{`{"version": 3, "backend": {"type": "s3"}}`, "which backend"},
		{`{"lineage": "x", "resources": []}`, "no version"},
		{`{"version": "4", "lineage": "x", "resources": []}`, "version is no number"},
		{`{"version": 4, "lineage": "x"}`, "no list of resources"},
		{item("\n" + `{"attributes": "hunter2"}`), "has the wrong form in line 2"},
		{item(`{}`), "shop_item.a has no attributes"},
		{item(`{` + secret + `, "private": "hunter2!"}`), "not base64"},
		{item(`{` + secret + `}, {` + secret + `}`), "shop_item.a twice"},
		{item(`{` + secret + `, "index_key": true}`), "cannot be read"},
		{item(`{` + secret + `, "status": "odd"}`), "unknown status"},
		{item(`{` + secret + `, "status": "tainted"}`), "tainted: shop_item.a"},
		{item(`{` + secret + `}, {` + secret + `, "deposed": "00000001"}`), "replacement of shop_item.a is not finished"},
		{item(`{"attributes_flat": {"password": "hunter2"}}`), "Terraform 0.11"},
		{stateOf(resourceOf("module.", "a", `{`+secret+`}`)), "cannot be read"},
		{stateOf(resourceOf("module.a[null]", "a", `{`+secret+`}`)), "cannot be read"},
		{stateOf(resourceOf("module.a[0][1]", "a", `{`+secret+`}`)), "cannot be read"},
	} {
		_, err := Read([]byte(c.state))
		if !Recognizes([]byte(c.state)) || err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngives %v, want %q", c.state, err, c.want)
		}
	}
	if Recognizes([]byte(`{"version": 3, "deployment": {}}`)) {
		t.Error("Pulumi's export is taken for Terraform's state")
	}
}

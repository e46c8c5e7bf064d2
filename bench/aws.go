package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/platc/platc/internal/testing/testbed"
)

// awsCases run Terraform's AWS provider against moto. A stack has five IAM roles, a policy for each, and ten SNS topics.
var awsCases = []benchCase{
	{name: "aws-create", title: "Create 20 resources", tools: []string{platc, tofu}, prepare: awsCreate},
	{name: "aws-plan", title: "Plan them, unchanged", tools: []string{platc, tofu}, prepare: awsPlan(false), readOnly: true},
	{name: "aws-refresh", title: "Read them and plan", tools: []string{platc, tofu}, prepare: awsPlan(true), readOnly: true},
	{name: "aws-fleet", title: "Plan 20 such stacks", tools: []string{platc, terragrunt}, prepare: awsFleet(20), readOnly: true},
}

const (
	awsResources = 20
	trustPolicy  = `{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"}}],"Version":"2012-10-17"}`
	rolePolicy   = `{"Version":"2012-10-17","Statement":[{"Action":"sns:Publish","Effect":"Allow","Resource":"*"}]}`
)

// Both tools may retry, since moto now and then fails a request that meets another.
const awsSettings = `providers:
  aws:
    terraform: terraform-provider-aws
    config:
      region: us-east-1
      endpoints: [{iam: %[1]q, sns: %[1]q, sts: %[1]q}]
      skipCredentialsValidation: true
      skipMetadataApiCheck: "true"
      skipRequestingAccountId: true
      maxRetries: 5
`

const awsComponent = `  roles:
    type: aws:IamRole
    forEach: {n: %[1]s}
    properties: {name: "%[3]s-${user}-${each.n}", assumeRolePolicy: %[4]q}
  policies:
    type: aws:IamRolePolicy
    forEach: {n: %[1]s}
    properties: {name: read, role: "${resources.roles[each.n].name}", policy: %[5]q}
  topics:
    type: aws:SnsTopic
    forEach: {n: %[2]s}
    properties: {name: "%[3]s-${user}-${each.n}"}
`

const awsHCL = `provider "aws" {
  region = "us-east-1"
  endpoints {
    iam = %[6]q
    sns = %[6]q
    sts = %[6]q
  }
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  max_retries                 = 5
}
resource "aws_iam_role" "roles" {
  for_each           = toset(%[1]s)
  name               = "%[3]s-${each.key}"
  assume_role_policy = %[4]q
}
resource "aws_iam_role_policy" "policies" {
  for_each = toset(%[1]s)
  name     = "read"
  role     = aws_iam_role.roles[each.key].name
  policy   = %[5]q
}
resource "aws_sns_topic" "topics" {
  for_each = toset(%[2]s)
  name     = "%[3]s-${each.key}"
}
`

// aws points the workspace at the one moto, and gives a prefix for names that no other run has used there.
func (w *workspace) aws() (prefix string) {
	if w.prefixes++; w.motoURL == "" {
		w.motoURL, w.motoEnv = testbed.AWS(w.t)
	}
	w.provider("aws")
	w.env = append(w.env, w.motoEnv...)
	return fmt.Sprint("run", w.prefixes)
}

func (w *workspace) awsPlatform(ctx context.Context, users int, prefix string) {
	w.fleet(users, fmt.Sprintf(awsSettings, w.motoURL), fmt.Sprintf(awsComponent, keys(5), keys(10), prefix, trustPolicy, rolePolicy))
	w.run(ctx, command{args: []string{"check"}}) // fills the cache of schemas
}

func (w *workspace) awsModule(prefix string) string {
	return fmt.Sprintf(awsHCL, keys(5), keys(10), prefix, trustPolicy, rolePolicy, w.motoURL)
}

func awsCreate(ctx context.Context, w *workspace) command {
	if prefix := w.aws(); w.tool == platc {
		w.awsPlatform(ctx, 1, prefix)
	} else {
		w.write("main.tf", w.awsModule(prefix))
	}
	return w.countingStarts(w.change("apply", counts{created: awsResources}))
}

func awsPlan(refresh bool) preparation {
	return func(ctx context.Context, w *workspace) command {
		w.run(ctx, awsCreate(ctx, w))
		args := []string{"plan", "--exit-code", fmt.Sprint("--refresh=", refresh)}
		if w.tool == tofu {
			args = []string{"plan", "-detailed-exitcode", "-parallelism=16", fmt.Sprint("-refresh=", refresh)}
		}
		return w.countingStarts(command{args: args, proof: "No changes"})
	}
}

func awsFleet(stacks int) preparation {
	return func(ctx context.Context, w *workspace) command {
		prefix := w.aws()
		if w.tool == platc {
			w.awsPlatform(ctx, stacks, prefix)
			w.run(ctx, w.createAll(stacks, awsResources))
			return w.countingStarts(w.planAll(stacks))
		}
		// Applying every unit would take minutes. The plan reads no object, so the others get the first one's state under their own names.
		module := func(user string) string { return w.awsModule(prefix + "-" + user) }
		w.units(1, module)
		w.run(ctx, w.createAll(1, awsResources))
		w.units(stacks, module)
		written, err := fs.Glob(os.DirFS(w.dir), "user0/.terragrunt-cache/*/*/terraform.tfstate")
		if len(written) != 1 {
			w.t.Fatalf("%s left these states: %q, %v", w.tool, written, err)
		}
		state := w.read(written[0])
		for i := 1; i < stacks; i++ {
			w.write(fmt.Sprintf("user%d/terraform.tfstate", i), strings.ReplaceAll(state, "-user0-", fmt.Sprintf("-user%d-", i)))
		}
		return w.countingStarts(w.planAll(stacks))
	}
}

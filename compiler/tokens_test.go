package compiler

import (
	"strings"
	"testing"

	"github.com/platc/platc/spec"
)

func TestTokensInAnotherStyleLeadToThePackagesOwn(t *testing.T) {
	bridged := []string{
		"aws:index/ec2InstanceState:Ec2InstanceState", "aws:index/instance:Instance", "aws:index/lightsailBucket:LightsailBucket",
		"aws:index/s3Bucket:S3Bucket", "aws:index/routeTable:RouteTable", "aws:index/getS3Bucket:getS3Bucket",
	}
	for _, c := range []struct {
		written, meant string
		tokens         []string
	}{
		{"aws:ec2:Instance", "aws:Instance", bridged},
		{"aws:ec2/instance:Instance", "aws:Instance", bridged},
		{"aws:s3:Bucket", "aws:S3Bucket", bridged[:5]},
		{"aws:s3:getBucket", "aws:getS3Bucket", bridged[5:]},
		{"aws:aws_route_table", "aws:RouteTable", bridged},
		{"aws:Instanc", "aws:Instance", bridged},
		{"aws:S3Bucket", "aws:s3:Bucket", []string{"aws:lightsail/bucket:Bucket", "aws:s3/bucket:Bucket"}},
		{"random:RandomPassword", "random:Password", []string{"random:index/password:Password"}},
		{"random:Password", "random:RandomPassword", []string{"random:index/randomPassword:RandomPassword"}},
	} {
		if help := unknownToken(spec.Name{Text: c.written}, "type", c.tokens).Help; !strings.HasPrefix(help, "did you mean `"+c.meant+"`?") {
			t.Errorf("%s gets %q, want %s", c.written, help, c.meant)
		}
	}
	if help := tokenHelp("random_password"); !strings.Contains(help, "`random:Password`") {
		t.Errorf("random_password gets %q", help)
	}
}

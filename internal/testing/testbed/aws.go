package testbed

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// One made-up identity serves both services, so that a test can use them together.
const (
	accessKey = "testbed"
	secretKey = "testbed-secret-key"
	region    = "us-east-1"
)

func awsEnv() []string {
	return append(Env(),
		"AWS_ACCESS_KEY_ID="+accessKey,
		"AWS_SECRET_ACCESS_KEY="+secretKey,
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_REGION="+region,
		"AWS_CONFIG_FILE="+os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
	)
}

// AWS starts moto, an AWS emulator. env sends every AWS client to it, and holds
// MOTO_PORT, which examples/peering reads.
func AWS(t T) (endpoint string, env []string) {
	t.Helper()
	program, port := Program(t, "moto_server"), freePort(t)
	endpoint = "http://127.0.0.1:" + port
	cmd := command(dataDir(t), program, "-H", "127.0.0.1", "-p", port)
	cmd.Env = append(cmd.Env, "MOTO_EC2_LOAD_DEFAULT_AMIS=false") // a thousand images that no test uses
	serve(t, cmd, os.Kill, answers(http.DefaultClient, endpoint+"/moto-api/", nil))
	return endpoint, append(awsEnv(), "AWS_ENDPOINT_URL="+endpoint, "MOTO_PORT="+port)
}

// S3 starts SeaweedFS with an empty bucket. url is a Pulumi backend URL, and env
// holds the credentials for it.
func S3(t T) (url string, env []string) {
	t.Helper()
	const bucket = "state"
	program, dir, port := Program(t, "weed"), dataDir(t), freePort(t)
	endpoint := "http://127.0.0.1:" + port
	identities := `{"identities": [{"name": "testbed", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + accessKey + `", "secretKey": "` + secretKey + `"}]}]}`
	must(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	cmd := command(dir, program, "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.port="+freePort(t), "-master.volumeSizeLimitMB=64",
		"-volume.port="+freePort(t), "-volume.max=0", "-volume.preStopSeconds=0",
		"-filer.port="+freePort(t), "-filer.localSocket=filer.sock",
		"-s3", "-s3.port="+port, "-s3.port.iceberg=0", "-s3.config=s3.json", "-s3.localSocket=s3.sock")
	serve(t, cmd, os.Kill, writable(endpoint, bucket))
	return "s3://" + bucket + "?endpoint=" + endpoint + "&use_path_style=true&region=" + region, awsEnv()
}

// writable makes the bucket and is ready once it takes a second object: SeaweedFS answers before it has
// a volume to write to, and once it has one, its master holds writes back until it is some 15 s old.
func writable(endpoint, bucket string) probe {
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint,
		UsePathStyle: true,
		Region:       region,
		Credentials:  credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
		Retryer:      aws.NopRetryer{},
	})
	return func(ctx context.Context) error {
		if _, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}); err != nil {
			if _, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &bucket}); err != nil {
				return err
			}
		}
		key := "ready"
		for range 2 {
			if _, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(key)}); err != nil {
				return err
			}
		}
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &bucket, Key: &key})
		return err
	}
}

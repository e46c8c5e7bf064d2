package testbed

import (
	"context"
	"encoding/base64"
	"net/http"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// GCS starts fake-gcs-server, an emulator of Google Cloud Storage, with an empty bucket. url is a Pulumi backend URL.
// env leads to the emulator, and holds a token, without which Google's client would ask the metadata server for one.
func GCS(t T) (url string, env []string) {
	t.Helper()
	const bucket = "state"
	program, dir, port := Program(t, "fake-gcs-server"), dataDir(t), freePort(t)
	host := "127.0.0.1:" + port
	must(t, os.MkdirAll(dir+"/seed/"+bucket, 0o700))
	cmd := command(dir, program, "-scheme=http", "-host=127.0.0.1", "-port="+port, "-public-host="+host, "-external-url=http://"+host,
		"-backend=memory", "-data=seed", "-log-level=error")
	serve(t, cmd, os.Kill, answers(http.DefaultClient, "http://"+host+"/storage/v1/b/"+bucket, nil))
	return "gs://" + bucket, append(Env(),
		"STORAGE_EMULATOR_HOST="+host,
		"GOOGLE_OAUTH_ACCESS_TOKEN=testbed",
		"GOOGLE_CREDENTIALS=",
		"GCE_METADATA_HOST="+host,
	)
}

// Azure starts Azurite, Microsoft's emulator of Blob Storage, with an empty container. url is a Pulumi backend URL.
// env leads to the emulator, and holds an account key, without which Azure's client would look for a managed identity.
func Azure(t T) (url string, env []string) {
	t.Helper()
	const name = "state"
	node, program, port := Program(t, "node"), Program(t, "azurite-blob"), freePort(t)
	host, key := "127.0.0.1:"+port, base64.StdEncoding.EncodeToString([]byte(secretKey))
	cmd := command(dataDir(t), node, program, "--blobHost", "127.0.0.1", "--blobPort", port,
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	cmd.Env = append(cmd.Env, "AZURITE_ACCOUNTS="+accessKey+":"+key)

	credential, err := container.NewSharedKeyCredential(accessKey, key)
	must(t, err)
	var options container.ClientOptions
	options.Retry = policy.RetryOptions{MaxRetries: -1}
	client, err := container.NewClientWithSharedKeyCredential("http://"+host+"/"+accessKey+"/"+name, credential, &options)
	must(t, err)
	serve(t, cmd, os.Kill, func(ctx context.Context) error {
		if _, err := client.Create(ctx, nil); !bloberror.HasCode(err, bloberror.ContainerAlreadyExists) {
			return err
		}
		return nil
	})
	return "azblob://" + name, append(Env(),
		"AZURE_STORAGE_DOMAIN="+host,
		"AZURE_STORAGE_PROTOCOL=http",
		"AZURE_STORAGE_ACCOUNT="+accessKey,
		"AZURE_STORAGE_KEY="+key,
		"AZURE_STORAGE_SAS_TOKEN=",
		"AZURE_STORAGE_IS_CDN=",
	)
}

package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/pulumi/pulumi/pkg/v3/authhelpers"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/memblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"
)

// A bucket keeps objects in S3, Google Cloud Storage or Azure Blob Storage.
type bucket struct {
	blobs  *blob.Bucket
	scheme string
}

// openBucket finds credentials, and reads the URL's options, as Pulumi does.
func openBucket(ctx context.Context, u url.URL, prefix string) (objects, error) {
	mux := blob.DefaultURLMux()
	var err error
	switch u.Scheme {
	case s3blob.Scheme:
		u.RawQuery, err = s3Options(u.Query())
	case gcsblob.Scheme:
		mux, err = authhelpers.GoogleCredentialsMux(ctx)
	case azureblob.Scheme:
		// The default opener refuses a SAS token beside ?storage_account=, which Pulumi allows.
		opener := &azureblob.URLOpener{MakeClient: azureblob.NewDefaultClient}
		opener.ServiceURLOptions = *azureblob.NewDefaultServiceURLOptions()
		mux = new(blob.URLMux)
		mux.RegisterBucket(u.Scheme, opener)
	}
	if err != nil {
		return nil, err
	}
	blobs, err := mux.OpenBucketURL(ctx, &u)
	if err != nil {
		return nil, err
	}
	// Left alone, Google's client repeats a failing read until its time is up. The others give up after a few tries.
	if client := new(storage.Client); blobs.As(&client) {
		client.SetRetry(storage.WithMaxAttempts(4))
	}
	return bucket{blob.PrefixedBucket(blobs, prefix), u.Scheme}, nil
}

// s3Options accepts the older spellings that Pulumi still does.
func s3Options(options url.Values) (string, error) {
	endpoint, protocol := options.Get("endpoint"), "https://"
	bare := !strings.Contains(endpoint, "://")
	if options.Has("disableSSL") {
		plain, err := strconv.ParseBool(options.Get("disableSSL"))
		if err != nil {
			return "", errors.New("disableSSL must be true or false")
		}
		options.Del("disableSSL")
		if plain && bare {
			protocol = "http://"
			options.Set("disable_https", "true")
		}
	}
	if endpoint != "" && bare {
		options.Set("endpoint", protocol+endpoint)
	}
	// Some servers other than Amazon's reject the checksums that the client sends by default.
	const checksums = "request_checksum_calculation"
	if endpoint != "" && options.Get(checksums)+os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
		options.Set(checksums, "when_required")
	}
	return options.Encode(), nil
}

// quiet keeps the S3 client from warning on stderr about each object that was stored without a checksum.
func quiet(as func(any) bool) error {
	var options *[]func(*s3.Options)
	if as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}

func (b bucket) get(ctx context.Context, key string) ([]byte, error) {
	var data bytes.Buffer
	err := b.blobs.Download(ctx, key, &data, &blob.ReaderOptions{BeforeRead: quiet})
	if b.missing(ctx, key, err) {
		return nil, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	return data.Bytes(), err
}

// missing says whether err is the service's own word that there is no such object. gocloud's NotFound will not do:
// it also covers a missing bucket, any 403 from Google, an Azure host that does not resolve, and a network error
// of S3 whose text holds "301".
func (b bucket) missing(ctx context.Context, key string, err error) bool {
	if b.scheme == memblob.Scheme {
		return gcerrors.Code(err) == gcerrors.NotFound // Memory has no other way to fail.
	}
	var code string
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		code = answer.ErrorCode()
	}
	// S3's answer to a HEAD has no body, and Google's client drops the body. A bare 404 may also mean the bucket,
	// and then a listing fails.
	if code == "NotFound" || errors.Is(err, storage.ErrObjectNotExist) {
		_, err := b.list(ctx, key)
		return err == nil
	}
	return code == "NoSuchKey" || bloberror.HasCode(err, bloberror.BlobNotFound)
}

func (b bucket) put(ctx context.Context, key string, data []byte, _ durability) error {
	if b.scheme == azureblob.Scheme {
		// There WriteAll panics if the write fails. Upload does not, but sends no MD5, which the others check.
		return b.blobs.Upload(ctx, key, bytes.NewReader(data), &blob.WriterOptions{ContentType: http.DetectContentType(data)})
	}
	return b.blobs.WriteAll(ctx, key, data, nil)
}

func (b bucket) remove(ctx context.Context, keys ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for _, key := range keys {
		group.Go(func() error {
			if err := b.blobs.Delete(ctx, key); !b.missing(ctx, key, err) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

func (b bucket) list(ctx context.Context, prefix string) ([]object, error) {
	var found []object
	for listing := b.blobs.List(&blob.ListOptions{Prefix: prefix}); ; {
		next, err := listing.Next(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection, not the end of the listing.
			slices.SortFunc(found, byKey)
			return found, nil
		}
		if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(next.Key, "/") {
			found = append(found, object{next.Key, next.ModTime})
		}
	}
}

func (b bucket) close() error { return b.blobs.Close() }

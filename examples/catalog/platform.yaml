name: catalog
stages: [dev, prod]

# Every stack gets a namespace, whatever its user orders.
orders: [namespace]

groups: {canary: [shop]}
versions:
  database:
    - {use: 2, when: "${false}"} # README.md widens this step by step

policies:
  - name: owner-tag
    each: resource
    deny: ${resource.type == 'aws:S3Bucket' && !has(resource.properties.tags.owner)}
    message: A bucket needs an owner tag.
  - name: few-services
    each: stack
    deny: ${orders.filter(o, o.kind == 'service').size() > 3}
    message: Ask ops for more than three services.

providers:
  kubernetes:
    version: 4.24.0
    config:
      kubeconfig: ${env('KUBECONFIG')}
  postgresql:
    terraform: terraform-provider-postgresql # found on PATH
    config:
      host: 127.0.0.1
      port: ${int(env('PGPORT'))}
      sslmode: disable
      username: postgres
  aws:
    terraform: terraform-provider-aws
    config:
      region: us-east-1
      # Made-up credentials and a loopback address: this never reaches AWS.
      accessKey: testbed
      secretKey: testbed-secret-key
      endpoints:
        - s3: &moto http://127.0.0.1:${env('MOTO_PORT')}
          s3control: *moto
          iam: *moto
          sts: *moto
      s3UsePathStyle: true
      skipCredentialsValidation: true
      skipMetadataApiCheck: "true"
      skipRequestingAccountId: true
      maxRetries: 1

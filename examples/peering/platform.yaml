name: peering
stages: [dev]

providers:
  aws:
    terraform: terraform-provider-aws # found on PATH
    config:
      region: us-east-1
      # Made-up credentials and a loopback address: this never reaches AWS.
      accessKey: testbed
      secretKey: testbed-secret-key
      endpoints:
        - ec2: &moto http://127.0.0.1:${env('MOTO_PORT')}
          iam: *moto
          sts: *moto
      skipCredentialsValidation: true
      skipMetadataApiCheck: "true"
      skipRequestingAccountId: true
      maxRetries: 1

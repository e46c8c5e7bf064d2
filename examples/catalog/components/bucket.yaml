description: An S3 bucket.
allowedUsers: []
params:
  name: {type: string}

resources:
  bucket:
    type: aws:S3Bucket
    properties:
      bucket: ${params.name}
      tags: {owner: "${user}"}

outputs:
  name: ${resources.bucket.bucket}

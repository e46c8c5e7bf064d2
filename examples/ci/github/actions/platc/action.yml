name: Set up platc
description: Installs platc, and takes on a role in the cloud that holds the state.
inputs:
  version:
    description: The tag of a platc release.
    required: true
  role:
    description: The AWS role to assume, if any.
  region:
    description: The AWS region of the state's bucket.
  seconds:
    description: How long the role lasts. It is not renewed, so it must outlast the job.
    default: "3600"
runs:
  using: composite
  steps:
    - shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        VERSION: ${{ inputs.version }}
      run: |
        mkdir "$RUNNER_TEMP/platc" && cd "$RUNNER_TEMP/platc"
        gh release download "$VERSION" --repo platc/platc --pattern '*_linux_amd64.tar.gz' --pattern checksums.txt
        sha256sum --check --ignore-missing checksums.txt
        tar -xzf ./*.tar.gz platc
        echo "$PWD" >> "$GITHUB_PATH"
    - if: ${{ inputs.role != '' }}
      uses: aws-actions/configure-aws-credentials@v6
      with:
        role-to-assume: ${{ inputs.role }}
        aws-region: ${{ inputs.region }}
        role-duration-seconds: ${{ inputs.seconds }}

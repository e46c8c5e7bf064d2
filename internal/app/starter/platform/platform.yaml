# yaml-language-server: $schema=schemas/platform.json

# What the people who run the platform decide: stages, state, providers and rules.
name: starter

# Each user has one stack in each stage, such as user1/dev.
stages:
  dev:
    vars: {domain: dev.example.com}
  prod: {}

# Components read these as ${vars.NAME}. A stage may override them.
vars:
  domain: example.com

# State is kept in .platc/, beside a generated key for its secrets. A team shares both:
# state: s3://my-state-bucket
# secretsProvider: passphrase

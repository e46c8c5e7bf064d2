#!/bin/sh
# What one Pod of job.yaml does. Kubernetes counts from 0, and platc from 1.
set -eu
shard=$((JOB_COMPLETION_INDEX + 1))
case $ACTION in
plan)
  # A Pod's log mixes stdout with stderr, and rollout.sh reads the plan from it.
  progress=$(mktemp)
  platc plan "$STACKS" --shard "$shard/$SHARDS" --format json 2>"$progress" || {
    cat "$progress" >&2
    exit 1
  }
  ;;
apply)
  exec platc apply "$STACKS" --shard "$shard/$SHARDS" --lock-timeout 30m --approve "$(echo "$DIGESTS" | cut -d, -f"$shard")"
  ;;
*)
  echo "ACTION must be plan or apply" >&2
  exit 3
  ;;
esac

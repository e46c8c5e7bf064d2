#!/usr/bin/env bash
# Rolls an image out in waves, such as: rollout.sh IMAGE infra '*/dev' '*/prod'
# One Job plans a wave in shards. After a review of the merged plan, another applies those digests.
set -euo pipefail
image=${1:?usage: rollout.sh IMAGE STACKS...}
shift
manifest=$(dirname "$0")/job.yaml
shards=$(kubectl set env --local -f "$manifest" ACTION=plan -o 'jsonpath={.spec.completions}')
plans=$(mktemp -d)
trap 'rm -r "$plans"' EXIT

# run ACTION STACKS DIGESTS starts a Job, sets $job to its name, and waits for its end.
run() {
  job=$(kubectl set image --local -f "$manifest" "platc=$image" -o yaml |
    kubectl set env --local -f - -o yaml "ACTION=$1" "STACKS=$2" "DIGESTS=$3" "SHARDS=$shards" |
    kubectl create -f - -o 'jsonpath={.metadata.name}')
  while :; do
    case $(kubectl get job "$job" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}') in
    *Complete*) return ;;
    *Failed*)
      echo "$1 of $2 failed: kubectl logs --tail=-1 --prefix -l batch.kubernetes.io/job-name=$job" >&2
      exit 1
      ;;
    esac
    sleep 5
  done
}

for stacks in "$@"; do
  run plan "$stacks" ""
  digests=
  for ((index = 0; index < shards; index++)); do
    kubectl logs --tail=-1 -l "batch.kubernetes.io/job-name=$job,batch.kubernetes.io/job-completion-index=$index" >"$plans/$index.json"
    digests+=$(sed -n 's/^  "digest": "\([0-9a-f]*\)",$/\1/p' "$plans/$index.json"),
  done
  platc show "$plans"/*.json
  read -r -p "Apply $stacks? [y/N] " answer
  [ "$answer" = y ] || exit 4
  run apply "$stacks" "$digests"
done

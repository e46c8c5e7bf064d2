#!/bin/sh
# Plays the controller on a cluster that runs no Pods: it releases each deleted
# ingress, but only for as long as the controller's Deployment exists.
namespace=${1:?usage: controller.sh NAMESPACE}
kube() { kubectl --namespace "$namespace" "$@"; }

while sleep 1; do
  kube get deployment controller >/dev/null 2>&1 || continue
  for ingress in $(kube get ingresses -o 'jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}'); do
    kube patch ingress "$ingress" --type merge --patch '{"metadata": {"finalizers": null}}' >/dev/null &&
      echo "released $ingress"
  done
done

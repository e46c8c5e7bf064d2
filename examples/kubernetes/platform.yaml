name: kubernetes
stages: [dev]
vars: {domain: apps.example}

providers:
  kubernetes:
    version: 4.24.0
    config:
      kubeconfig: ${env('KUBECONFIG')}
      enableConfigMapMutable: true # a replacement would not keep what is ignored

patches:
  # Whoever is on call may turn up the log level with kubectl. Leave it as they set it.
  - match:
      type: kubernetes:core/v1:ConfigMap
      properties: {metadata.name: controller-settings}
    ignoreChanges: [data.logLevel]

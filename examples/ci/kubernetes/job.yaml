apiVersion: batch/v1
kind: Job
metadata:
  generateName: platc-
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # The other shards go on when one fails. It is not tried again, since its approval may be used up.
  backoffLimitPerIndex: 0
  # A Job that hangs would hold its locks for ever. After six hours its Pods get SIGTERM.
  activeDeadlineSeconds: 21600
  ttlSecondsAfterFinished: 604800
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      restartPolicy: Never
      serviceAccountName: platc
      # On SIGTERM platc lets running steps end, and puts back what `during` holds.
      terminationGracePeriodSeconds: 1800
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: platc
          image: registry.example.com/platform # rollout.sh sets this, and the first four variables
          env:
            - {name: ACTION, value: ""}
            - {name: STACKS, value: ""}
            - {name: SHARDS, value: ""}
            - {name: DIGESTS, value: ""}
            - name: PULUMI_CONFIG_PASSPHRASE
              valueFrom:
                secretKeyRef: {name: platc, key: passphrase}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}

image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret in this namespace with SLACK_BOT_TOKEN, and SLACK_APP_TOKEN or SLACK_SIGNING_SECRET.
# Each of its keys becomes a variable, so it can also hold the tokens of config.repositories.
existingSecret: kedge

# config.alerts needs a token for Alertmanager: either KEDGE_HOOK_TOKEN in that Secret,
# or the key `token` of the Secret that is named here.
hookTokenSecret: ""

# A Redis or Valkey with AOF and noeviction. A URL with a password belongs in the Secret, as REDIS_URL.
redisUrl: ""

# The content of kedge.yaml. Quote versions, or Helm reads 1.10 as 1.1.
config:
  version: 1

# The team's own runbooks: file name to text.
runbooks: {}

rbac:
  # Where Kedge may get and list, and watch Helm's records. Empty means the whole cluster.
  # Helm keeps its records in Secrets, so Kedge can read every Secret there.
  readNamespaces: []
  # Where fixes may create, change and delete objects. Empty means nowhere.
  writeNamespaces: []
  # API groups of your charts' custom resources; `kedge doctor` names those that are missing.
  # Kedge may read them where it reads, and write them where it writes.
  extraApiGroups: []
  # For the runbook update-crd: create and change every CRD of the cluster.
  writeCrds: false
  # For the runbook bypass-webhook: change every admission webhook. That is as strong as cluster-admin.
  writeWebhooks: false

# Installs only the ServiceAccount, its roles and a long-lived token, for a Kedge that runs elsewhere.
accountOnly: false

serviceAccountAnnotations: {}

replicas: 1
resources:
  requests: {cpu: 100m, memory: 256Mi}
  # Node's heap and the cache of Helm records are sized from this.
  limits: {memory: 1Gi}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

extraEnv: []
# For the kubeconfigs of other clusters.
extraVolumes: []
extraVolumeMounts: []

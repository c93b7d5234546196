image:
  # Required. No image is published: build the Dockerfile and push it to your registry.
  repository: ""
  # Default: the chart's appVersion. Quote one that YAML would change, such as 1.10 or 0123456.
  tag: ""

replicas: 2

# By default an upgrade stops every old pod before it starts a new one, because releases can differ in the format that
# they store in Redis. The bot does not answer in between. With true, old and new pods overlap and there is no gap:
# use it only while the image stays the same, such as for a change of config.
rollingUpdate: false

# A Secret of yours with SLACK_BOT_TOKEN, SLACK_APP_TOKEN or SLACK_SIGNING_SECRET, and REDIS_URL.
existingSecret: nodegroup-bot

# Required: the text of nodegroup.yml. Pass it with --set-file config=nodegroup.yml
config: ""

proxy:
  # Such as http://proxy.example:3128. If it has a password, put HTTPS_PROXY in the Secret instead.
  url: ""
  # Hosts and domains to reach directly, such as [.eks.amazonaws.com].
  noProxy: []

# A ConfigMap of yours whose ca.crt is trusted too: for a proxy that inspects TLS, or a private Redis.
extraCaConfigMap: ""

# Each needs the Prometheus Operator. The labels are those by which your Prometheus selects them.
podMonitor: { enabled: false, labels: {} }
prometheusRule: { enabled: false, labels: {} }

# More environment variables, such as LOG_LEVEL or REDIS_PREFIX.
env: {}

serviceAccount:
  name: nodegroup-bot
  # For IRSA, the bot's role. For Pod Identity leave it empty, and associate the role with the name above.
  roleArn: ""

# Each replica reads its own Node, so that the bot can refuse to empty the group that it runs on. This adds a ClusterRole
# that may only get nodes. Set it to false if you may not create ClusterRoles; the bot then lacks that safeguard,
# and puts no cluster to sleep unless its service account's token is mounted some other way.
readOwnNode: true

resources:
  requests: { cpu: 100m, memory: 320Mi }
  limits: { memory: 512Mi }

nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}

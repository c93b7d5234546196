image:
  # Required. No image is published: build the Dockerfile and push it to your registry.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""

replicas: 2

# A Secret of yours with SLACK_BOT_TOKEN, SLACK_APP_TOKEN or SLACK_SIGNING_SECRET, and REDIS_URL.
existingSecret: nodegroup-bot

# Required: the text of nodegroup.yml. Pass it with --set-file config=nodegroup.yml
config: ""

# More environment variables, such as LOG_LEVEL or REDIS_PREFIX.
env: {}

serviceAccount:
  name: nodegroup-bot
  # For IRSA, the bot's role. For Pod Identity leave it empty, and associate the role with the name above.
  roleArn: ""

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 512Mi }

nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}

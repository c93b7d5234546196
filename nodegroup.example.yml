# yaml-language-server: $schema=./nodegroup.schema.json
# Copy this to nodegroup.yml and put in your own IDs and clusters. docs/configuration.md has every key.

defaults:
  region: eu-west-1
  # Slack user IDs (U…) or user-group IDs (S…).
  approvers: [U0AAAAAAA, S0BBBBBBB]

clusters:
  # The key is what people type: /nodegroup scale dev/web max=5
  dev:
    approvals: 0 # the requester confirms their own card
    # sleep: { awake: mon-fri 07:00-20:00, zone: Europe/Berlin, channel: C0DDDDDDD } # read docs/sleep.md first

  prod:
    name: main # the EKS name, where it differs
    # roleArn: arn:aws:iam::111111111111:role/nodegroup-bot
    removalApprovals: 2
    maxGroupSize: 100
    protect: [system-*] # include the group that the bot itself runs on
    emergency: { responders: [S0EEEEEEE], maxIncrease: 10 }
    requireReason: true
    groups:
      gpu-*: { maxGroupSize: 8 }
    # alerts: { channel: C0DDDDDDD } # when a group stays at max, or short
    # kubernetes: read # or drain; docs/kubernetes.md has the access that each needs
    # owner: terraform # cards then say what may put the bounds back

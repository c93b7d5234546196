apiVersion: v2
name: nodegroup-bot
description: Resize Amazon EKS node groups from Slack, with a preview and an approval
version: 0.1.0
appVersion: 0.1.0

apiVersion: v2
name: nodegroup-bot
description: Resize Amazon EKS node groups from Slack, with a preview and an approval
version: 0.3.0
appVersion: 0.3.0

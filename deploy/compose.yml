# From the repository's root, with nodegroup.yml and compose.env in place:
#   docker compose -f deploy/compose.yml up -d --build
name: nodegroup-bot

services:
  bot:
    build: ..
    env_file: ../compose.env
    environment:
      REDIS_URL: redis://redis:6379
      NODEGROUP_CONFIG: /etc/nodegroup/nodegroup.yml
    volumes:
      - type: bind
        source: ../nodegroup.yml
        target: /etc/nodegroup/nodegroup.yml
        read_only: true
    ports: ["127.0.0.1:3000:3000"]
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      redis: { condition: service_healthy }

  redis:
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: [redis:/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  redis:

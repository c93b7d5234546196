# For Socket Mode. docs/install.md has the changes for HTTP.
display_information:
  name: nodegroup
  description: Resize Amazon EKS node groups, with a preview and an approval
  background_color: "#12263a"
features:
  bot_user:
    display_name: nodegroup
    always_online: false
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: false
  slash_commands:
    - command: /nodegroup
      description: Resize a node group, or see its sizes
      usage_hint: scale prod/web max=5 | status | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      - users:read
      - usergroups:read
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
  org_deploy_enabled: false
  token_rotation_enabled: false

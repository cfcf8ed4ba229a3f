# Slack app manifest for Socket Mode, which needs no public address. Paste it as it is.
display_information:
  name: Kedge
  description: Explains blocked Helm deploys, and runs approved fixes
features:
  bot_user:
    display_name: kedge
  app_home:
    home_tab_enabled: true
    # For a run that needs attention while its channel takes no post.
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true
  # It brings the message with it, so Kedge needs no scope to read channels.
  shortcuts:
    - name: Explain with Kedge
      type: message
      callback_id: explain
      description: Explains the deploy error in this message
  slash_commands:
    - command: /kedge
      description: Explain and fix a Helm release
      usage_hint: paste an error | explain | run | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      - files:write
      - users:read
      - usergroups:read
      - channels:read
      - groups:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  token_rotation_enabled: false

# Slack app manifest for HTTP. Put your own host in all four URLs.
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
      url: https://kedge.example.com/slack/events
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
    request_url: https://kedge.example.com/slack/events
    bot_events:
      - app_home_opened
  interactivity:
    is_enabled: true
    request_url: https://kedge.example.com/slack/events
    # For the type-ahead in forms.
    message_menu_options_url: https://kedge.example.com/slack/events
  socket_mode_enabled: false
  token_rotation_enabled: false

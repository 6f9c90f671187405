display_information:
  name: goal
  description: Keeps a coding agent working until a job is really done
features:
  bot_user:
    display_name: goal
oauth_config:
  scopes:
    bot: [app_mentions:read, channels:history, chat:write, groups:history, reactions:read]
settings:
  socket_mode_enabled: true
  event_subscriptions:
    bot_events: [app_mention, message.channels, message.groups, reaction_added]

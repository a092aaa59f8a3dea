"""Account: my password and tokens and, for an admin, everyone's accounts."""

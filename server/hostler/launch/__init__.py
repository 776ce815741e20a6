"""From an agent's config to what a provider is given."""

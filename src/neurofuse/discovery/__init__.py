"""Working out, from a folder alone, what a config for it should say."""

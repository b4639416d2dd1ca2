"""From a config to the jobs that carry it out."""

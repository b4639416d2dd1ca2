"""From a scan as the scanner gave it to a clean image in template space."""

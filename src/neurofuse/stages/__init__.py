"""One module per job: read artifacts, call the science, write artifacts."""

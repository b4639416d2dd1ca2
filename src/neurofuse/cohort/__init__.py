"""Who is in the study, and which file is whose."""

"""Reading users' files and writing artifacts."""

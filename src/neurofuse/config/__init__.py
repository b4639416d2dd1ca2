"""The settings of a study, assembled from each plug-in's own model."""

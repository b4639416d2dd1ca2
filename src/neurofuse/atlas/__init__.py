"""Named brain regions, on any grid."""

from neurofuse.atlas.loading import Atlas, AtlasFiles, atlas_paths, load_atlas

__all__ = ["Atlas", "AtlasFiles", "atlas_paths", "load_atlas"]

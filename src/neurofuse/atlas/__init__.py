"""Named brain regions, on any grid."""

from neurofuse.atlas.loading import Atlas, AtlasChoice, AtlasFiles, atlas_paths, load_atlas

__all__ = ["Atlas", "AtlasChoice", "AtlasFiles", "atlas_paths", "load_atlas"]

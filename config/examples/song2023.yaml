# The experiments of Song et al. 2023, "Multi-modal feature selection with self-expression
# topological manifold for end-stage renal disease associated with mild cognitive impairment".
# docs/papers.md maps its tables to files.
# `neurofuse demo DIR --recipe song2023` runs this on a synthetic cohort of the same shape.
#
# Departures from the paper:
# - Its cohort is not public, so this replicates none of its accuracies.
# - SETMFS, DSLPSO and HDNN are reconstructed: see docs/methods.md.
# - It tunes on everyone. The best grid point is in optimistic.tsv, beside the nested figure.
# - Lambda is relative to the data, since the published values remove almost nothing.
# - It states no window or threshold for the networks, so these are GRETNA's defaults.
validation: {folds: 10, repeats: 10}
demographics: [age, sex]
top: 15

methods:
  - method: setmfs-mksvm
    grids:
      setmfs:
        alpha: [0.05, 0.1, 0.5, 1, 2, 5, 10]
        lambda_ratio: [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7]
    surfaces: [[alpha, lambda_ratio]]
    optimistic: true
    similarity: true
  - none-svm
  - none-mksvm
  - m2tfs-mksvm
  - dslpso-svm
  - hypergraph-mksvm  # HMTFS
  - asmfs-mksvm
  # - none-hdnn       # needs PyTorch: pip install ".[hdnn]"

cohorts:
  song2023:
    description: This cohort is synthetic, so its figures say nothing about real patients.  # replace for your own
    participants: {path: song2023-data/participants.tsv, label: diagnosis}
    modalities:
      cbf: {kind: cbf, path: "song2023-data/cbf/{subject}_cbf.nii.gz"}
      net: {kind: bold, path: "song2023-data/bold/{subject}_bold.nii.gz"}
    tasks:
      esrd_mci: {positive: [ESRD-MCI], negative: [CN]}

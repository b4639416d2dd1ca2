# A neurofuse study. Relative paths start at this file's folder.
# Edit it, then run `neurofuse check study.yaml` and `neurofuse run study.yaml`.

# `auto` chooses inside the training folds. Report its figure, and not the best row of the table.
methods: [auto, none-svm, none-mksvm, group_lasso-mksvm, mfcc-mksvm]

cohorts:
  clinic:                        # any name; add further cohorts beside it
    participants:
      path: participants.tsv     # CSV, TSV or xlsx, with a row per participant
      id: participant_id
      label: diagnosis
      # person: patient          # a column that joins one person's repeated visits
      # exclude: [sub-007]

    modalities:                  # keep those that you have; {subject} stands for the id
      gm: {kind: gm, space: mni, path: "vbm/mwp1{subject}.nii.gz"}
      # fdg: {kind: pet, space: mni, path: "pet/{subject}.nii.gz", reference: cerebellum}
      # cbf: {kind: cbf, space: mni, path: "asl/{subject}_cbf.nii.gz"}
      # net: {kind: bold, space: mni, path: "rest/{subject}_bold.nii.gz"}
      # roi: {kind: timeseries, path: "roi/{subject}.tsv", tr: 2}
      # csf: {kind: table, path: csf.csv, id: participant_id, columns: [abeta, tau, ptau]}

    tasks:
      ad_vs_cn: {positive: [AD], negative: [CN]}    # add `modalities: [gm]` to use only some

# The defaults (docs/reference.md has every key):
# results: results
# seed: 0
# atlas: aal90                   # aal116, or {image: atlas.nii.gz, labels: labels.tsv}
# validation: {folds: 10, repeats: 5, inner_folds: 5}

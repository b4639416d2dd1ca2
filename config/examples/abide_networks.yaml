# Dynamic networks from the AAL time series of ABIDE I (Preprocessed Connectomes Project). Put
# this file beside an `abide` folder that holds the phenotypes and the rois_aal files.
methods: [none-mksvm, group_lasso-mksvm]

cohorts:
  abide:
    description: The groups differ in age, sex and head motion, so do not quote these figures.
    covariates: [AGE_AT_SCAN, SEX, func_mean_fd]
    participants:
      path: abide/Phenotypic_V1_0b_preprocessed1.csv
      id: FILE_ID
      label: DX_GROUP
      exclude: [no_filename]  # the placeholder for people without scans
    modalities:
      binary: {kind: timeseries, path: "abide/rois_aal/{subject}_rois_aal.1D", tr: 2}
      weighted: {kind: timeseries, path: "abide/rois_aal/{subject}_rois_aal.1D", tr: 2, weighted: true}
    tasks:
      autism: {positive: [1], negative: [2]}

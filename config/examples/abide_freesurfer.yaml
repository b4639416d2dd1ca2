# Autism from FreeSurfer tables, in 1,035 people of ABIDE I (Di Martino et al. 2014). Put this
# file beside an `abide` folder that holds the phenotypes and the *stats2table output.
methods: [none-svm, none-mksvm, group_lasso-mksvm]

cohorts:
  abide:
    participants:
      path: abide/Phenotypic_V1_0b_preprocessed1.csv
      id: FILE_ID
      label: DX_GROUP
      exclude: [no_filename]  # the placeholder for people without scans
    modalities:
      subcortical: {kind: table, path: abide/freesurfer/aseg_table.tsv, id: "Measure:volume"}
      lh_thickness: {kind: table, path: abide/freesurfer/lh.aparc_table_thickness.tsv, id: lh.aparc.thickness}
      rh_thickness: {kind: table, path: abide/freesurfer/rh.aparc_table_thickness.tsv, id: rh.aparc.thickness}
      lh_volume: {kind: table, path: abide/freesurfer/lh.aparc_table_volume.tsv, id: lh.aparc.volume}
      rh_volume: {kind: table, path: abide/freesurfer/rh.aparc_table_volume.tsv, id: rh.aparc.volume}
    tasks:
      autism: {positive: [1], negative: [2]}

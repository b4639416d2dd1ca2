# Does autism in FreeSurfer tables carry over to a new site? ABIDE I (Di Martino et al. 2014). Put
# this file beside an `abide` folder that holds the phenotypes and the *stats2table output.
methods: [none-svm]
validation: {design: leave_one_site_out}

cohorts:
  abide:
    participants:
      path: abide/Phenotypic_V1_0b_preprocessed1.csv
      id: FILE_ID
      label: DX_GROUP
      site: SITE_ID
      exclude: [no_filename]  # the placeholder for people without scans
    harmonize: combat
    confounds: [AGE_AT_SCAN, SEX]
    subgroups: [SEX, AGE_AT_SCAN]
    modalities:
      subcortical: {kind: table, path: abide/freesurfer/aseg_table.tsv, id: "Measure:volume"}
      lh_thickness: {kind: table, path: abide/freesurfer/lh.aparc_table_thickness.tsv, id: lh.aparc.thickness}
      rh_thickness: {kind: table, path: abide/freesurfer/rh.aparc_table_thickness.tsv, id: rh.aparc.thickness}
    tasks:
      autism: {positive: [1], negative: [2]}

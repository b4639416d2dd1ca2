# The demo. Relative paths start at this file's folder. docs/reference.md explains every key.
results: ../results
seed: 0
atlas: aal90

methods:
  - group_lasso-mksvm  # the first is the headline, and also runs on each modality alone
  - none-svm
  - none-mksvm
  - mfcc-mksvm

cohorts:
  demo:
    description: This cohort is synthetic, so its figures say nothing about real patients.
    participants: {path: ../demo-data/participants.tsv, id: participant_id, label: diagnosis}
    covariates: [age, sex]  # tabulated by class, and tried alone as a baseline
    modalities:
      gm:  {kind: gm,   space: mni, path: "../demo-data/gm/mwp1{subject}.nii.gz"}
      fdg: {kind: pet,  space: mni, path: "../demo-data/pet/{subject}_pet.nii.gz", reference: cerebellum}
      cbf: {kind: cbf,  space: mni, path: "../demo-data/cbf/{subject}_cbf.nii.gz"}
      net: {kind: bold, space: mni, path: "../demo-data/bold/{subject}_bold.nii.gz"}
      csf: {kind: table, path: ../demo-data/csf.csv, columns: [abeta, tau, ptau]}
    tasks:
      ad_vs_cn: {positive: [AD], negative: [CN]}

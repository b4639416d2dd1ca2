# Young against old, from raw T1-weighted heads of the IXI project. Put this file beside an `ixi`
# folder that holds the scans and a table with a `group` column.
demographics: [age, sex]

cohorts:
  ixi:
    participants: {path: ixi/participants.tsv, label: group}
    modalities:
      t1: {kind: t1w, path: "ixi/{subject}_T1.nii.gz"}
    tasks:
      age: {positive: [old], negative: [young]}

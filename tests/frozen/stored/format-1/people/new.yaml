cohorts:
  clinic:
    modalities:
      csf:
        path: csf.tsv
      fdg:
        path: fdg/{subject}.nii.gz
      gm:
        path: gm/mwp1{subject}.nii.gz
      snp:
        path: snps.raw
    participants:
      path: people.tsv

# ADNI's conventions. ADNIMERGE has a row per visit. Scans are filed by PTID and date, here after
# CAT12. Put this file beside the table and a `cat12` folder.
missing_modalities: keep  # half of ADNI-1 has no CSF
demographics: [AGE, PTGENDER]

cohorts:
  adni:
    participants:
      path: ADNIMERGE.csv
      id: PTID
      label: DX
      site: SITE
      visit: VISCODE
      date: EXAMDATE
      where: {VISCODE: bl}  # without this line, every visit is used, grouped by person
      conversion: {start: MCI, end: Dementia, within_months: 36}
    modalities:
      gm: {kind: gm, path: "cat12/{subject}/{date}*/mri/mwp1*.nii[.gz]", within_days: 90, several: first}
      csf: {kind: table, path: ADNIMERGE.csv, id: PTID, visit: VISCODE, columns: [ABETA, TAU, PTAU], missing: [-1, -4]}
    tasks:
      ad_vs_cn: {positive: Dementia, negative: CN}
      mci_vs_cn: {positive: MCI, negative: CN}
      conversion: {positive: MCI-converter, negative: MCI-stable}

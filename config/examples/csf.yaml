# Cognitive impairment from cerebrospinal fluid, in the 333 people of Craig-Schapiro et al. 2011
# (the R package AppliedPredictiveModeling). Put this file beside a `csf` folder that holds the
# table, with a participant_id column added.
cohorts:
  csf:
    participants: {path: csf/alzheimer_csf.csv, label: diagnosis}
    modalities:
      markers: {kind: table, path: csf/alzheimer_csf.csv, columns: [tau, p_tau, Ab_42]}
      assays:
        kind: table
        path: csf/alzheimer_csf.csv
        drop: [tau, p_tau, Ab_42, age, male, Genotype, diagnosis]
    tasks:
      impaired: {positive: [Impaired], negative: [Control]}

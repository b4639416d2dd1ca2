# The experiments of Hao et al. 2020, "Multi-modal neuroimaging feature selection with consistent
# metric constraint for diagnosis of Alzheimer's disease". docs/papers.md maps its tables to files.
# `neurofuse demo DIR --recipe hao2020` runs this on a synthetic cohort of the same shape.
#
# Departures from the paper:
# - Its ADNI data are not public, so this replicates none of its accuracies.
# - AAL-90 stands in for the 93-region Kabani atlas of its first cohort.
# - Parameters are chosen in an inner loop, which the paper does not describe.
# - Lambda and sigma are relative to the data, since most of the published grid removes nothing.
# - The penalty is the Laplacian of the forest's proximities; `mfcc-raw` is the literal reading.
# - Its second cohort (ADNI-2: AD/NC, LMCI/NC, EMCI/LMCI) would be another entry under `cohorts`.
validation: {folds: 10, repeats: 1}
demographics: [age, sex]
top: 10

methods:
  - {method: mfcc-mksvm, similarity: true, optimistic: true}
  - none-svm
  - lasso-svm
  - ttest-svm
  - none-mksvm
  - lasso-mksvm
  - ttest-mksvm
  - group_lasso-mksvm
  - {method: euclid-mksvm, similarity: true}
  - hypergraph-mksvm
  - {method: mfcc-mksvm, name: mfcc-raw, grids: {mfcc: {penalty: raw}}}
  - mfcc-svm
  - mfcc-rf
  - mfcc-knn
  - method: mfcc-mksvm
    name: mfcc-sweep
    grids: {mfcc: {features_per_split: [1, 3, 9, 27], sigma: 1}}
    surfaces: [features_per_split]
  - method: mfcc-mksvm
    name: mfcc-surfaces
    grids: {mfcc: {sigma: {mri: [0.01, 0.1, 1, 10], pet: [0.01, 0.1, 1, 10]}}}
    surfaces: [[lambda_ratio, sigma_mri], [lambda_ratio, sigma_pet], [sigma_mri, sigma_pet]]

cohorts:
  hao2020:
    description: This cohort is synthetic, so its figures say nothing about real patients.  # replace for your own
    participants: {path: hao2020-data/participants.tsv, label: diagnosis}
    modalities:
      mri: {kind: gm, path: "hao2020-data/gm/mwp1{subject}.nii.gz"}
      pet: {kind: pet, path: "hao2020-data/pet/{subject}_pet.nii.gz"}
    tasks:
      ad_vs_cn: {positive: [AD], negative: [CN]}
      mci_vs_cn: {positive: [MCI-C, MCI-NC], negative: [CN]}
      conversion: {positive: [MCI-C], negative: [MCI-NC]}

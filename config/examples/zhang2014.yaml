# The experiments of Zhang et al. 2014, "Integrative analysis of multi-dimensional imaging genomics
# data for Alzheimer's disease prediction". docs/papers.md maps its tables to files.
# `neurofuse demo DIR --recipe zhang2014` runs this on a synthetic cohort of the same shape.
#
# Departures from the paper:
# - Its ADNI data are not public, so this replicates none of its accuracies.
# - AAL-90 stands in for the 93-region Kabani atlas.
# - It reports its best grid point. That is in optimistic.tsv, beside the nested figure.
# - SNPs are filtered and ranked inside each training fold.
# - It gives no grids, and SMML's objective is reconstructed from its definitions.
# - Features are centred after its normalisations, and classes are weighted equally.
validation: {folds: 10, repeats: 1}
demographics: [age, sex]

methods:
  - method: smml-svm
    optimistic: true
    subsets: &subsets [each, [mri, snp], [pet, snp], [csf, snp], [mri, pet, csf]]
  - {method: mkl-svm, optimistic: true, subsets: *subsets}
  - {method: hgmfs-svm, optimistic: true, subsets: *subsets}
  - {method: none-svm, optimistic: true, subsets: *subsets}

cohorts:
  zhang2014:
    description: This cohort is synthetic, so its figures say nothing about real patients.  # replace for your own
    participants: {path: zhang2014-data/participants.tsv, label: diagnosis}
    modalities:
      mri: {kind: gm, path: "zhang2014-data/gm/mwp1{subject}.nii.gz", unit_norm: true}
      pet: {kind: pet, path: "zhang2014-data/pet/{subject}_pet.nii.gz", unit_norm: true}
      csf: {kind: table, path: zhang2014-data/csf.csv, unit_norm: true}
      snp: &snp
        kind: genotypes
        path: zhang2014-data/genotypes.bed
        gene_table: zhang2014-data/snp_genes.tsv
        genes_file: zhang2014-data/candidate_genes.txt
        rank: lgd
        keep: 189
        scaling: minmax
        unit_norm: true
      snp_laplacian: {<<: *snp, rank: laplacian}
    tasks:
      ad_vs_mci: {positive: [AD], negative: [MCI], modalities: &all [mri, pet, csf, snp]}
      ad_vs_cn: {positive: [AD], negative: [CN], modalities: *all}
      mci_vs_cn: {positive: [MCI], negative: [CN], modalities: *all}
      three_classes: {classes: [CN, MCI, AD], modalities: *all}
      # The other SNP filter, on the same people and folds as the `@snp` rows above.
      ad_vs_mci_laplacian: {positive: [AD], negative: [MCI], modalities: [snp_laplacian]}
      ad_vs_cn_laplacian: {positive: [AD], negative: [CN], modalities: [snp_laplacian]}
      mci_vs_cn_laplacian: {positive: [MCI], negative: [CN], modalities: [snp_laplacian]}
      three_classes_laplacian: {classes: [CN, MCI, AD], modalities: [snp_laplacian]}

# Default keys by layout and kind. docs/layouts.md explains the patterns.
layouts:
  bids:
    t1w:
      path: "{sub}/[ses-*/]anat/*_T1w.nii[.gz]"
      entities: {part: [null, mag]}
    pet:
      path: "{sub}/[ses-*/]pet/*_pet.nii[.gz]"
      space: native
    asl:
      path: "{sub}/[ses-*/]perf/*_asl.nii[.gz]"
    bold:
      path: "{sub}/[ses-*/]func/*_bold.nii[.gz]"
      space: native
      entities: {part: [null, mag]}
  fmriprep:
    bold:
      path: "{sub}/[ses-*/]func/*_desc-preproc_bold.nii[.gz]"
      confounds: "{sub}/[ses-*/]func/*_desc-confounds_timeseries.tsv | {sub}/[ses-*/]func/*_desc-confounds_regressors.tsv"
      entities: {space: "MNI152*"}
    gm:
      path: "{sub}/[ses-*/]anat/*_label-GM_probseg.nii[.gz]"
      entities: {space: "MNI152*"}
      modulated: false
      measure: density
  aslprep:
    cbf:
      path: "{sub}/[ses-*/]perf/*_cbf.nii[.gz]"
      entities: {space: "MNI152*", desc: null}
  spm:
    gm:
      path: "[*/]mwc1{subject}*.nii[.gz] | [*/]mwc1{subject}*.img | {subject}/**/mwc1*.nii[.gz]"
  cat12:
    gm:
      path: "[*/]mri/mwp1{subject}*.nii[.gz] | mwp1{subject}*.nii[.gz] | {subject}/**/mwp1*.nii[.gz] | {sub}/**/mwp1*.nii[.gz]"
  clinica:
    gm:
      path: "subjects/{sub}/ses-*/t1/spm/dartel/group-*/*_segm-graymatter_*_modulated-on_probability.nii[.gz]"
      space: IXI549Space
    pet:
      path: "subjects/{sub}/ses-*/pet/preprocessing/group-*/*_pet.nii[.gz]"
      space: IXI549Space
      entities: {suvr: "*", pvc: null, mask: null, fwhm: null}
      reference: none
    regions:
      path: "subjects/{sub}/ses-*/t1/spm/dartel/group-*/atlas_statistics/*_statistics.tsv"
      entities: {space: AAL2}
      names: label_name
      values: mean_scalar
  freesurfer:
    regions:
      path: "{subject}/stats/aseg.stats | {sub}*/stats/aseg.stats"
  freesurfer-aparc:
    regions:
      path: "{subject}/stats/lh.aparc.stats | {sub}*/stats/lh.aparc.stats"
      values: ThickAvg
  xcp-d:
    timeseries:
      path: "{sub}/[ses-*/]func/*_stat-mean_timeseries.tsv | {sub}/[ses-*/]func/*_atlas-*_timeseries.tsv"
  c-pac:
    timeseries:
      path: "[output/][*/]{sub}/[ses-*/]func/*_desc-Mean*_timeseries.1D | [output/][*/]{sub}/[ses-*/]func/*_desc-Mean*_timeseries.csv"
  dparsf:
    timeseries:
      path: "[Results/][*/]ROISignals_{subject}.txt | [Results/][*/]ROISignals_{subject}.mat | {subject}.mat"

# fMRIPrep's columns by denoising strategy. Cosines are left out, as the band-pass does their work.
strategies:
  6P: [trans_x, trans_y, trans_z, rot_x, rot_y, rot_z]
  8P: [trans_x, trans_y, trans_z, rot_x, rot_y, rot_z, white_matter, csf]
  9P: [trans_x, trans_y, trans_z, rot_x, rot_y, rot_z, white_matter, csf, global_signal]
  24P: ["trans_?", "rot_?", "trans_?_*", "rot_?_*"]
  36P: ["trans_?", "rot_?", "trans_?_*", "rot_?_*", white_matter, "white_matter_*", csf, "csf_[dp]*", global_signal, "global_signal_*"]
  acompcor: ["trans_?", "rot_?", "trans_?_derivative1", "rot_?_derivative1", "a_comp_cor_0[0-4]"]

# BibTeX's fields. A key is the first author's name and the year, and sorts the list.
# A field that could not be checked against a source is left out.
alsop2015:
  author: ["Alsop, D. C.", "Detre, J. A.", "Golay, X.", others]
  year: 2015
  title: "Recommended implementation of arterial spin-labeled perfusion MRI for clinical applications: A consensus of the ISMRM perfusion study group and the European consortium for ASL in dementia"
  journal: Magnetic Resonance in Medicine
  volume: 73
  number: 1
  pages: 102--116
  doi: 10.1002/mrm.25197
breiman2001:
  author: ["Breiman, L."]
  year: 2001
  title: Random forests
  journal: Machine Learning
  volume: 45
  number: 1
  pages: 5--32
  doi: 10.1023/A:1010933404324
cheng2015:
  author: ["Cheng, R.", "Jin, Y."]
  year: 2015
  title: A social learning particle swarm optimization algorithm for scalable optimization
  journal: Information Sciences
  volume: 291
  pages: 43--60
  doi: 10.1016/j.ins.2014.08.039
cortes1995:
  author: ["Cortes, C.", "Vapnik, V."]
  year: 1995
  title: Support-vector networks
  journal: Machine Learning
  volume: 20
  number: 3
  pages: 273--297
  doi: 10.1007/BF00994018
delong1988:
  author: ["DeLong, E. R.", "DeLong, D. M.", "Clarke-Pearson, D. L."]
  year: 1988
  title: "Comparing the areas under two or more correlated receiver operating characteristic curves: a nonparametric approach"
  journal: Biometrics
  volume: 44
  number: 3
  pages: 837--845
  doi: 10.2307/2531595
fortin2018:
  author: ["Fortin, J.-P.", "Cullen, N.", "Sheline, Y. I.", others]
  year: 2018
  title: Harmonization of cortical thickness measurements across scanners and sites
  journal: NeuroImage
  volume: 167
  pages: 104--120
  doi: 10.1016/j.neuroimage.2017.11.024
freeman1977:
  author: ["Freeman, L. C."]
  year: 1977
  title: A set of measures of centrality based on betweenness
  journal: Sociometry
  volume: 40
  number: 1
  pages: 35--41
  doi: 10.2307/3033543
hao2020:
  author: [Hao, others]
  year: 2020
  title: Multi-modal neuroimaging feature selection with consistent metric constraint for diagnosis of Alzheimer's disease
  note: Complete the authors and the journal before citing
haufe2014:
  author: ["Haufe, S.", "Meinecke, F.", "Görgen, K.", others]
  year: 2014
  title: On the interpretation of weight vectors of linear models in multivariate neuroimaging
  journal: NeuroImage
  volume: 87
  pages: 96--110
  doi: 10.1016/j.neuroimage.2013.10.067
holm1979:
  author: ["Holm, S."]
  year: 1979
  title: A simple sequentially rejective multiple test procedure
  journal: Scandinavian Journal of Statistics
  volume: 6
  number: 2
  pages: 65--70
holmes1998:
  author: ["Holmes, C. J.", "Hoge, R.", "Collins, L.", "Woods, R.", "Toga, A. W.", "Evans, A. C."]
  year: 1998
  title: Enhancement of MR images using registration for signal averaging
  journal: Journal of Computer Assisted Tomography
  volume: 22
  number: 2
  pages: 324--333
  doi: 10.1097/00004728-199803000-00032
jie2015:
  author: ["Jie, B.", others]
  year: 2015
  title: Manifold regularized multitask feature learning for multimodality disease classification
  journal: Human Brain Mapping
  volume: 36
  number: 2
  pages: 489--507
johnson2007:
  author: ["Johnson, W. E.", "Li, C.", "Rabinovic, A."]
  year: 2007
  title: Adjusting batch effects in microarray expression data using empirical Bayes methods
  journal: Biostatistics
  volume: 8
  number: 1
  pages: 118--127
  doi: 10.1093/biostatistics/kxj037
li2016:
  author: ["Li, X.", "Morgan, P. S.", "Ashburner, J.", "Smith, J.", "Rorden, C."]
  year: 2016
  title: "The first step for neuroimaging data analysis: DICOM to NIfTI conversion"
  journal: Journal of Neuroscience Methods
  volume: 264
  pages: 47--56
  doi: 10.1016/j.jneumeth.2016.03.001
lu2004:
  author: ["Lu, H.", "Clingman, C.", "Golay, X.", "van Zijl, P. C. M."]
  year: 2004
  title: Determining the longitudinal relaxation time (T1) of blood at 3.0 Tesla
  journal: Magnetic Resonance in Medicine
  volume: 52
  number: 3
  pages: 679--682
  doi: 10.1002/mrm.20178
molder2021:
  author: ["Mölder, F.", "Jablonski, K. P.", "Letcher, B.", others]
  year: 2021
  title: Sustainable data analysis with Snakemake
  journal: F1000Research
  volume: 10
  pages: 33
  doi: 10.12688/f1000research.29032.2
phipson2010:
  author: ["Phipson, B.", "Smyth, G. K."]
  year: 2010
  title: "Permutation p-values should never be zero: calculating exact p-values when permutations are randomly drawn"
  journal: Statistical Applications in Genetics and Molecular Biology
  volume: 9
  number: 1
  pages: 39
  doi: 10.2202/1544-6115.1585
platt1999:
  author: ["Platt, J. C."]
  year: 1999
  title: Probabilistic outputs for support vector machines and comparisons to regularized likelihood methods
  booktitle: Advances in Large Margin Classifiers
  pages: 61--74
  publisher: MIT Press
power2012:
  author: ["Power, J. D.", "Barnes, K. A.", "Snyder, A. Z.", "Schlaggar, B. L.", "Petersen, S. E."]
  year: 2012
  title: Spurious but systematic correlations in functional connectivity MRI networks arise from subject motion
  journal: NeuroImage
  volume: 59
  number: 3
  pages: 2142--2154
  doi: 10.1016/j.neuroimage.2011.10.018
shao2020:
  author: [Shao, others]
  year: 2020
  title: Hypergraph based multi-task feature selection for multimodal classification of Alzheimer's disease
  note: Complete the authors and the journal before citing
shi2022:
  author: ["Shi, Y.", "Zu, C.", "Hong, M.", others]
  year: 2022
  title: "ASMFS: Adaptive-similarity-based multi-modality feature selection for classification of Alzheimer's disease"
  journal: Pattern Recognition
  volume: 126
  pages: 108566
  doi: 10.1016/j.patcog.2022.108566
song2023:
  author: ["Song, C.", "Liu, T.", "Wang, H.", "Shi, H.", "Jiao, Z."]
  year: 2023
  title: Multi-modal feature selection with self-expression topological manifold for end-stage renal disease associated with mild cognitive impairment
  journal: Mathematical Biosciences and Engineering
  volume: 20
  number: 8
  pages: 14827--14845
  doi: 10.3934/mbe.2023664
tibshirani1996:
  author: ["Tibshirani, R."]
  year: 1996
  title: Regression shrinkage and selection via the lasso
  journal: "Journal of the Royal Statistical Society: Series B"
  volume: 58
  number: 1
  pages: 267--288
  doi: 10.1111/j.2517-6161.1996.tb02080.x
tzourio2002:
  author: ["Tzourio-Mazoyer, N.", "Landeau, B.", "Papathanassiou, D.", others]
  year: 2002
  title: Automated anatomical labeling of activations in SPM using a macroscopic anatomical parcellation of the MNI MRI single-subject brain
  journal: NeuroImage
  volume: 15
  number: 1
  pages: 273--289
  doi: 10.1006/nimg.2001.0978
varma2006:
  author: ["Varma, S.", "Simon, R."]
  year: 2006
  title: Bias in error estimation when using cross-validation for model selection
  journal: BMC Bioinformatics
  volume: 7
  pages: 91
  doi: 10.1186/1471-2105-7-91
wigginton2005:
  author: ["Wigginton, J. E.", "Cutler, D. J.", "Abecasis, G. R."]
  year: 2005
  title: A note on exact tests of Hardy-Weinberg equilibrium
  journal: American Journal of Human Genetics
  volume: 76
  number: 5
  pages: 887--893
  doi: 10.1086/429864
wilson1927:
  author: ["Wilson, E. B."]
  year: 1927
  title: Probable inference, the law of succession, and statistical inference
  journal: Journal of the American Statistical Association
  volume: 22
  number: 158
  pages: 209--212
  doi: 10.1080/01621459.1927.10502953
yuan2006:
  author: ["Yuan, M.", "Lin, Y."]
  year: 2006
  title: Model selection and estimation in regression with grouped variables
  journal: "Journal of the Royal Statistical Society: Series B"
  volume: 68
  number: 1
  pages: 49--67
  doi: 10.1111/j.1467-9868.2005.00532.x
yushkevich2016:
  author: ["Yushkevich, P. A.", "Pluta, J.", "Wang, H.", "Wisse, L. E. M.", "Das, S.", "Wolk, D."]
  year: 2016
  title: Fast automatic segmentation of hippocampal subfields and medial temporal lobe subregions in 3 Tesla and 7 Tesla T2-weighted MRI
  journal: Alzheimer's & Dementia
  volume: 12
  pages: P126--P127
  doi: 10.1016/j.jalz.2016.06.205
zhang2011:
  author: ["Zhang, D.", "Wang, Y.", "Zhou, L.", "Yuan, H.", "Shen, D."]
  year: 2011
  title: Multimodal classification of Alzheimer's disease and mild cognitive impairment
  journal: NeuroImage
  volume: 55
  number: 3
  pages: 856--867
  doi: 10.1016/j.neuroimage.2011.01.008
zhang2014:
  author: ["Zhang, Z.", "Huang, H.", "Shen, D."]
  year: 2014
  title: Integrative analysis of multi-dimensional imaging genomics data for Alzheimer's disease prediction
  journal: Frontiers in Aging Neuroscience
  volume: 6
  pages: 260
  doi: 10.3389/fnagi.2014.00260
nogueira2018:
  author: ["Nogueira, S.", "Sechidis, K.", "Brown, G."]
  year: 2018
  title: On the stability of feature selection algorithms
  journal: Journal of Machine Learning Research
  volume: 18
  number: 174
  pages: 1--54

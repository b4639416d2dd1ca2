# By selector: a `text` that holds whatever the settings are, and a phrase for each setting.
# An empty phrase leaves its setting out. A selector or a setting that is absent here is
# reported by its name and value. The `family` has a sentence of its own in models.jinja.
none:
  text: kept all features
ttest:
  text: kept the features that differed between the classes in an uncorrected, two-sided, pooled-variance t-test
  settings:
    p: "{{ p | setting('threshold p') }}"
lasso:
  family: sparse
  text: was the lasso ({{ cite("tibshirani1996") }})
  settings:
    lambda_ratio: &lambda "{{ lambda_ratio | setting('λ') }}"
    scope: >-
      {% if most_modalities > 1 %}
      fitted to {{ "each modality separately" if separate else "all modalities together" }}
      {% endif %}
group_lasso:
  family: group
  text: used that penalty alone
  settings:
    lambda_ratio: *lambda
mfcc:
  family: graph
  text: >-
    followed {{ cite_in_text("hao2020") }}, with similarities that were the share of trees in which two participants
    reached the same leaf of a random forest ({{ cite("breiman2001") }}); the form of the penalty and the
    forest's supervision are this implementation's reading of that paper
  settings:
    lambda_ratio: *lambda
    sigma: &sigma "{{ sigma | setting('σ') }}"
    trees: "{{ trees | counted('tree') }}"
    features_per_split: >-
      {{ features_per_split | setting("features per split") ~ ", at most the modality's number of features"
      if features_per_split else "the square root of the number of features tried per split" }}
    forest: >-
      {{ "forest trained on the labels" if forest == "supervised"
      else "forest trained to tell real from column-shuffled data" }}
    penalty: >-
      {{ "the graph Laplacian" if penalty == "laplacian" else "the similarity matrix itself" }} as the penalty matrix
euclid:
  family: graph
  text: >-
    was a reconstruction of the Euclidean baseline of {{ cite_in_text("hao2020") }}, with the Laplacian of a Gaussian
    similarity whose width was the mean squared distance
  settings:
    lambda_ratio: *lambda
    sigma: *sigma
hypergraph:
  family: graph
  text: >-
    used the normalised Laplacian of a hypergraph in which each participant and their k − 1 nearest neighbours
    formed an edge ({{ cite("shao2020") }}), adapted from the code released by {{ cite_in_text("shi2022") }}
  settings:
    lambda_ratio: *lambda
    sigma: *sigma
    k: &k "{{ k | setting('k') }}"
m2tfs:
  family: graph
  text: >-
    used the Laplacian of the graph that joined all participants of a class ({{ cite("jie2015") }}), following the
    code released by {{ cite_in_text("shi2022") }}
  settings:
    lambda_ratio: *lambda
    sigma: *sigma
asmfs:
  family: group
  text: >-
    added a penalty, of weight σ, over one graph of k within-class neighbours that all modalities shared and that was
    learned in alternation with the weights ({{ cite("shi2022") }}); it followed the authors' code, but solved the
    weights exactly
  settings:
    lambda_ratio: *lambda
    sigma: *sigma
    k: *k
    rounds: &rounds "at most {{ rounds | counted('round') }}"
    tolerance: &tolerance "{{ tolerance | setting('tolerance') }}"
setmfs:
  family: group
  text: >-
    learned, in alternation with the weights, one topology of participants from each modality's k-neighbour graph and
    self-expression; its objective is a reconstruction of {{ cite_in_text("song2023") }}, in which α held the topology
    near the identity, γ tied it to the self-expression, and the added terms η and ρ coupled it to the weights and
    regularised the self-expression
  settings:
    lambda_ratio: *lambda
    alpha: "{{ alpha | setting('α') }}"
    gamma: "{{ gamma | setting('γ') }}"
    eta: "{{ eta | setting('η') }}"
    rho: "{{ rho | setting('ρ') }}"
    k: *k
    learn_neighbours: "{{ 'learned' if learn_neighbours else 'fixed' }} neighbour graphs"
    rounds: *rounds
    tolerance: *tolerance
mkl:
  family: weighting
  text: >-
    learned sparse weights for one linear kernel per feature under a hinge loss, which is this implementation's reading
    of the multiple-kernel learning in {{ cite_in_text("zhang2014") }}
  settings:
    C: "{{ C | setting('C') }}"
hgmfs:
  family: weighting
  text: >-
    was the high-order graph matching of {{ cite_in_text("zhang2014") }}, a lasso with a penalty, of weight τ, that
    matched the geometry of triples of scores to that of their labels
  settings:
    lambda_ratio: "{{ lambda_ratio | setting('λ') }} times the smallest value at which the lasso kept nothing"
    triplet: "{{ triplet | setting('τ') }}"
smml:
  family: weighting
  text: >-
    was sparse multimodal learning, a hinge loss with group penalties on features and on modalities, with an objective
    reconstructed from {{ cite_in_text("zhang2014") }}; each penalty is given as a fraction of the smallest value that
    alone removed every feature
  settings:
    lambda_ratio: "{{ lambda_ratio | setting('feature penalty') }}"
    modality_ratio: "{{ modality_ratio | setting('modality penalty') }}"
dslpso:
  text: >-
    was a reconstruction of the DSLPSO that {{ cite_in_text("song2023") }} name but do not describe: a social-learning
    particle swarm ({{ cite("cheng2015") }}) sought the features that minimised a weighted sum of a linear support
    vector machine's class-balanced error, cross-validated within the training set, and the share of features kept
  settings:
    generations: "{{ generations | setting('generations') }}"
    folds: "up to {{ folds }} folds"
    C: "{{ C | setting('C') }}"
    size_cost: "{{ size_cost | setting('weight of the share') }}"

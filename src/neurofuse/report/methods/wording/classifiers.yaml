# Laid out as selectors.yaml is.
svm:
  family: kernel
  text: was a support vector machine ({{ cite("cortes1995") }}) on the concatenated features
  settings:
    kernel: &kernel >-
      {% set names = {"linear": "linear", "rbf": "radial basis"} %}
      {% if kernel is string %} {{ names[kernel] }} kernel
      {% elif kernel is mapping %}
      {% for modality, own in kernel.items() %} {{ names[own] }} kernel for {{ modality | named }}{{ "," if not loop.last }} {% endfor %}
      {% else %} {{ names[kernel[0]] }} and {{ names[kernel[1]] }} kernels {% endif %}
    gamma: &gamma >-
      {% if "rbf" in (kernel.values() if kernel is mapping else kernel) %}
      {{ gamma | setting("γ") }} over the mean squared distance between training participants
      {% endif %}
    C: &C "{{ C | setting('C') }}"
    class_weight: &weights >-
      {{ "classes weighted equally" if class_weight == "balanced" else "no class weights" }}
mksvm:
  family: kernel
  text: >-
    was a multi-kernel support vector machine ({{ cite("cortes1995", "zhang2011") }}) on a weighted sum of one kernel
    per modality, with non-negative weights that summed to one
  settings:
    kernel: *kernel
    gamma: *gamma
    C: *C
    beta_step: >-
      {% set steps = (1 / beta_step) | round | int %}
      {% if most_modalities == 1 %}
      {% elif steps == 1 and is_tried_whole(most_modalities, 1) %} equal kernel weights or one modality alone
      {% elif is_tried_whole(most_modalities, steps) %}
      equal kernel weights and all combinations in steps of {{ beta_step | number }}
      {% else %}
      equal kernel weights and all combinations in steps of {{ beta_step | number }} or, where those exceeded 128,
      hill climbing from the best of equal weights, each modality alone and each left out
      {% endif %}
    class_weight: *weights
rf:
  text: was a random forest ({{ cite("breiman2001") }}) of fully grown trees on the concatenated features
  settings:
    trees: "{{ trees | counted('tree') }}"
    features_per_split: >-
      {{ features_per_split | setting("features per split") ~ ", at most the number selected"
      if features_per_split else "the square root of the number of features tried per split" }}
    class_weight: *weights
knn:
  text: was a vote of the k nearest training participants by Euclidean distance on the concatenated features
  settings:
    k: "{{ k | setting('k') }}"
    class_weight: *weights
logistic:
  text: was L2-regularised logistic regression on the concatenated features, scaled to a mean squared length of one
  settings:
    C: *C
    class_weight: *weights
hdnn:
  text: >-
    was a reconstruction of the hybrid network that {{ cite_in_text("song2023") }} name but do not specify: with regions
    as the sequence and modalities as channels, two convolutional blocks (16 and 32 channels) fed a long short-term
    memory layer of 32 units, trained with Adam and stopped early on a fifth of the training participants (or on the
    training loss, if a class was too small)
  settings:
    learning_rate: "{{ learning_rate | setting('learning rate') }}"
    epochs: "at most {{ epochs | counted('epoch') }}"
    patience: "a patience of {{ patience | counted('epoch') }}"
    class_weight: *weights

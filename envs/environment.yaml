# For conda users: `conda env create -f envs/environment.yaml`, from the checkout.
name: neurofuse
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint requirements.txt
      - --editable ..

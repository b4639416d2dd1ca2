# The libraries that jobs run with under `--software-deployment-method conda`. neurofuse itself
# comes from the installation that starts the workflow. Snakemake copies this file before using it,
# so the versions of requirements.txt are repeated here.
name: neurofuse
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - bed-reader==1.3.0
      - charset-normalizer==3.5.3
      - cyvcf2==0.35.1
      - dcm2niix==1.0.20260724
      - isal==1.9.1
      - Jinja2==3.1.6
      - matplotlib==3.11.2
      - nibabel==5.5.0
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - picsl_greedy==1.4.0.3
      - pillow
      - psutil==7.2.2
      - pydantic==2.14.4
      - pydantic-core
      - PyYAML==6.0.5
      - rich==15.0.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - simpleitk==2.6.0
      - typer==0.35.0
      - xxhash==4.1.0

# The whole lab from conda-forge. Run from the repository's root: conda env create -f environment.yml
name: strlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - filelock>=3.13
  - ipykernel>=6.29
  - jinja2>=3.1.6
  - joblib>=1.4
  - jupyterlab>=4
  - matplotlib-base>=3.10
  - nbconvert>=7.16.5
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=3.0
  - papermill>=2.6
  - platformdirs>=4.2
  - pooch>=1.8
  - psutil>=5.9
  - pyarrow>=18
  - scikit-learn>=1.5
  - scipy>=1.14
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .

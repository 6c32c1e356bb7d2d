# The whole lab from conda-forge. Run from the repository's root: conda env create -f environment.yml
name: strlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - filelock>=3.13
  - ipykernel>=6.29
  - ipython>=8.20
  - jinja2>=3.1.6
  - joblib>=1.4
  - jupyter_client>=8.6
  - jupyterlab>=4
  - matplotlib-base>=3.10
  - nbconvert>=7.16.5
  - llvmlite>=0.44
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=3.0
  - papermill>=2.6
  - platformdirs>=4.2
  - pooch>=1.8
  - psutil>=5.9
  - pyarrow>=18
  - pygments>=2.17
  - scipy>=1.14
  - seaborn>=0.13.2
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .

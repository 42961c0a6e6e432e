# mkdocs serve -f docs/mkdocs.yml
# mkdocs build -f docs/mkdocs.yml -d FOLDER    # the folder must lie outside the repository
site_name: mlp-sweep
# The site has the repository's own layout, so that every link works in both.
docs_dir: ..
exclude_docs: |
  *
  !/README.md
  !/CHANGELOG.md
  !/LICENSE
  !/docs/**/*.md
  !/docs/**/*.png
  !/examples/**
  !/mlpcore/reference.py
  !/experiments/data/mnist/README.md
  !/results/articles/**
  *.pyc
  # The theme's own files.
  !/css/**
  !/img/**
  !/js/**
  !/webfonts/**
not_in_nav: /experiments/
theme:
  name: mkdocs
  color_mode: auto
  navigation_depth: 3
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Guides:
      - docs/sweeps.md
      - docs/results.md
      - docs/page.md
      - docs/searching.md
      - docs/spaces.md
      - docs/metrics.md
      - docs/objectives.md
      - docs/commands.md
      - docs/hydra.md
      - docs/python.md
      - docs/data.md
      - docs/tables.md
      - docs/papers.md
      - docs/importing.md
      - docs/teaching.md
      - docs/cluster.md
  - Examples: examples/README.md
  - Reference:
      - docs/reference/keys.md
      - docs/reference/commands.md
      - docs/reference/files.md
      - docs/reference/python.md
      - mlpcore: docs/reference/mlpcore.md
  - Background:
      - docs/methods.md
      - docs/network.md
      - docs/performance.md
      - docs/platforms.md
      - results/articles/README.md
      - docs/code.md
      - CHANGELOG.md

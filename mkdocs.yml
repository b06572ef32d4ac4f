site_name: nbfast
site_dir: build/site
strict: true
hooks: [docs/outside_pages.py]
exclude_docs: |
  outside_pages.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false # which would load from another host
markdown_extensions: [pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [docs] # not the source, so that the installed package is found, which has the compiled methods
          options:
            force_inspection: true
            docstring_style: numpy
            docstring_options: { warnings: false } # the types of a compiled method are in its stub
            members: false
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
nav:
  - Start: index.md
  - Guides: [routing.md, risk.md, feedback.md, language.md, deploy.md, recipes.md, moving.md]
  - Models: [tables.md, auto.md, text.md, matrices.md, learning.md, explanations.md, models.md, differences.md]
  - Operations: [command.md, deployment.md, export.md, drift.md, file-format.md]
  - reference.md
  - performance.md
  - changelog.md
  - contributing.md

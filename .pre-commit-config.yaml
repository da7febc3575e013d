# These use the tools that `make lint` installs, so their versions are pinned in one place.
repos:
  - repo: local
    hooks:
      - id: lint
        name: make lint
        entry: make --silent lint
        language: system
        files: \.(py|toml)$
        pass_filenames: false

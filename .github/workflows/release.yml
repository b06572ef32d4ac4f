name: Release
on:
  release:
    types: [published]
  workflow_dispatch: # builds everything, and publishes nothing

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ${{ matrix.os }}
    # NumPy or safetensors may have no wheel for these yet. One that fails its test is left out of the release.
    continue-on-error: ${{ matrix.os == 'windows-11-arm' || contains(fromJSON('["cp314t", "cp315", "cp315t"]'), matrix.python) }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest, windows-11-arm]
        python: [cp311, cp312, cp313, cp314, cp314t, cp315, cp315t]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "cibuildwheel~=4.4"
      - run: cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: ${{ matrix.python }}-*
      - run: pip install twine && twine check --strict dist/*
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}-${{ matrix.python }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

  publish:
    if: github.event_name == 'release'
    needs: [wheels, sdist]
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write # trusted publishing, so there is no token to keep
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1

# For .github/workflows of a project that has run `rocsmith init --app`.
# Replace OWNER and COMMIT with those of the rocsmith that you use.
name: HIP
on:
  pull_request:
  push:
    # A pull request can read the cache of the default branch, and no other pull request's.
    branches: [main, master]
    tags: ["*"]

permissions:
  contents: read

env:
  # Optional: a Debian mirror, without which downloads are slow. A fork's pull request has no variables.
  ROCSMITH_MIRROR: ${{ vars.ROCSMITH_MIRROR }}

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/rocsmith@COMMIT
        with:
          command: test
          gfx: gfx90a,gfx1100,gfx1201
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: rocsmith-reports

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/rocsmith@COMMIT
        with:
          command: release
          gfx: all
          options: --format=deb,rpm,oci
      - run: find dist -maxdepth 1 -type f ! -name '.*' -exec gh release create "$GITHUB_REF_NAME" {} +
        env:
          GH_TOKEN: ${{ github.token }}

# For a large stack. Each target is built and tested in a job of its own, and one job joins them.
# A pull request takes a few targets, and a tag takes all of them.
# Replace OWNER and COMMIT with those of the rocsmith that you use.
# Set the variable ROCSMITH_MIRROR to a Debian mirror. Without one, downloads are slow.
name: Release
on:
  pull_request:
  push:
    # A pull request can read the cache of the default branch, and no other pull request's.
    branches: [main, master]
    tags: ["*"]

permissions:
  contents: read

env:
  ROCSMITH: git+https://github.com/OWNER/rocsmith@COMMIT
  # A pull request from a fork gets no variables and no secrets, and works without these.
  ROCSMITH_MIRROR: ${{ vars.ROCSMITH_MIRROR }}
  # Optional. With a Conan remote, a job builds and tests only what has changed.
  ROCSMITH_REMOTE: ${{ vars.ROCSMITH_REMOTE }}
  CONAN_LOGIN_USERNAME: ${{ secrets.CONAN_USER }}
  CONAN_PASSWORD: ${{ secrets.CONAN_PASSWORD }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$ROCSMITH"
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The store has every download, about 1 GB. The other jobs take it from this one.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/rocsmith/store
          key: rocsmith-store-${{ hashFiles('lockfiles/*.lock') }}
          restore-keys: rocsmith-store-
      - run: rocsmith lock --check
      - run: rocsmith fetch
      - id: plan
        run: |
          matrix=$(rocsmith plan --gfx "$GFX" --matrix github)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
        env:
          GFX: ${{ github.ref_type == 'tag' && 'all' || 'gfx90a,gfx1100' }}

  shard:
    needs: plan
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$ROCSMITH"
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/rocsmith/store
          key: rocsmith-store-${{ hashFiles('lockfiles/*.lock') }}
      - run: rocsmith release --shard --stack "$SHARD_STACK" --gfx "$SHARD_GFX" --out "shards/$SHARD_NAME"
        env:
          SHARD_NAME: ${{ matrix.name }}
          SHARD_STACK: ${{ matrix.stack }}
          SHARD_GFX: ${{ matrix.gfx }}
      - if: ${{ !cancelled() }}
        run: cat shards/*/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.name }}
          path: shards
          retention-days: 1

  merge:
    if: github.ref_type == 'tag'
    needs: shard
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$ROCSMITH"
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/rocsmith/store
          key: rocsmith-store-${{ hashFiles('lockfiles/*.lock') }}
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: rocsmith merge shards/* --out dist
      - if: ${{ !cancelled() }}
        run: cat dist/summary.md >>"$GITHUB_STEP_SUMMARY"
      # A release's files do not count against the storage for artifacts.
      - run: find dist -maxdepth 1 -type f -exec gh release create "$GITHUB_REF_NAME" {} +
        env:
          GH_TOKEN: ${{ github.token }}

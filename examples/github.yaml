# For .github/workflows. Each target is built and tested in a job of its own, and one job joins them.
# Set the variable ROCSMITH to what pip should install: a wheel's address, or git+URL@COMMIT.
name: Release
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  ROCSMITH: ${{ vars.ROCSMITH }}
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
      - id: plan
        run: |
          matrix=$(rocsmith plan --gfx all --matrix github)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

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
      - run: rocsmith release --shard --stack "$SHARD_STACK" --gfx "$SHARD_GFX" --out "shards/$SHARD_NAME"
        env:
          SHARD_NAME: ${{ matrix.name }}
          SHARD_STACK: ${{ matrix.stack }}
          SHARD_GFX: ${{ matrix.gfx }}
      - if: failure()
        run: cat shards/*/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.name }}
          path: shards

  merge:
    needs: shard
    runs-on: ubuntu-24.04
    steps:
      - run: pipx install "$ROCSMITH"
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: rocsmith merge shards/* --out dist
      - if: ${{ !cancelled() }}
        run: cat dist/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
          compression-level: 0

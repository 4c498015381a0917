# The child pipeline of gitlab.yaml. `rocsmith plan --matrix gitlab` adds the job "shard" to it.
workflow:
  rules:
    - when: always

variables:
  ROCSMITH_HOME: $CI_PROJECT_DIR/.rocsmith

default:
  image: $ROCSMITH_IMAGE
  cache:
    key: rocsmith-store
    paths: [.rocsmith/store]
    policy: pull

.shard:
  stage: build
  script:
    - rocsmith release --shard --stack "$SHARD_STACK" --gfx "$SHARD_GFX" --out "shards/$SHARD_NAME"
  artifacts:
    when: always
    expire_in: 1 day
    paths: [shards]
    reports:
      junit: shards/*/junit.xml

# An artifact may have 100 MB by default, so the release goes to the project's generic packages.
merge:
  stage: deploy
  rules:
    - if: $CI_COMMIT_TAG
  script:
    - rocsmith merge shards/* --out dist
    - |
      python3 - "$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/rocsmith/$CI_COMMIT_TAG" <<'END'
      import os, pathlib, sys, urllib.request
      for path in filter(pathlib.Path.is_file, pathlib.Path("dist").iterdir()):
          headers = {"JOB-TOKEN": os.environ["CI_JOB_TOKEN"], "Content-Length": path.stat().st_size}
          request = urllib.request.Request(f"{sys.argv[1]}/{path.name}", path.open("rb"), headers, method="PUT")
          urllib.request.urlopen(request)
      END
  artifacts:
    when: always
    paths: [dist/report.html, dist/summary.md, dist/manifest.json]

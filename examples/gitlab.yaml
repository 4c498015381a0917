# For .gitlab-ci.yml, beside gitlab-shards.yaml. A merge request takes a few targets, and a tag takes
# all of them. Set ROCSMITH_IMAGE to rocsmith's builder image, and ROCSMITH_MIRROR to a Debian mirror.
# The runner must allow user namespaces.
workflow:
  rules:
    - if: $CI_COMMIT_TAG
      variables: {GFX: all}
    - if: $CI_MERGE_REQUEST_ID
      variables: {GFX: "gfx90a,gfx1100"}

variables:
  # Only a folder of the project can be cached.
  ROCSMITH_HOME: $CI_PROJECT_DIR/.rocsmith

plan:
  stage: build
  image: $ROCSMITH_IMAGE
  cache:
    key: rocsmith-store
    paths: [.rocsmith/store]
  script:
    - rocsmith lock --check
    - rocsmith fetch
    - rocsmith clean --store
    - cp gitlab-shards.yaml pipeline.yaml
    - rocsmith plan --gfx "$GFX" --matrix gitlab >>pipeline.yaml
  artifacts:
    paths: [pipeline.yaml]

release:
  stage: test
  inherit:
    variables: false
  trigger:
    include:
      - artifact: pipeline.yaml
        job: plan
    strategy: depend

# For .gitlab-ci.yml, beside gitlab-shards.yaml. Set ROCSMITH_IMAGE to rocsmith's builder image.
# The runner must allow user namespaces.
plan:
  stage: build
  image: $ROCSMITH_IMAGE
  script:
    - cp gitlab-shards.yaml pipeline.yaml
    - rocsmith plan --gfx all --matrix gitlab >>pipeline.yaml
  artifacts:
    paths: [pipeline.yaml]

release:
  stage: test
  trigger:
    include:
      - artifact: pipeline.yaml
        job: plan
    strategy: depend

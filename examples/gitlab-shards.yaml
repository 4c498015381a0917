# The child pipeline of gitlab.yaml. `rocsmith plan --matrix gitlab` adds the job "shard" to it.
default:
  image: $ROCSMITH_IMAGE

.shard:
  stage: build
  script:
    - rocsmith release --shard --stack "$SHARD_STACK" --gfx "$SHARD_GFX" --out "shards/$SHARD_NAME"
  artifacts:
    when: always
    paths: [shards]
    reports:
      junit: shards/*/junit.xml

merge:
  stage: deploy
  script:
    - rocsmith merge shards/* --out dist
  artifacts:
    when: always
    paths: [dist]

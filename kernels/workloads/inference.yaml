# One layer of each kind in a ResNet, forward only. The stack migraphx precompiles these.
format: 1
workloads:
  - {name: resnet-stem, op: conv, passes: [forward], input: [1, 3, 224, 224], filter: [64, 3, 7, 7],
     stride: [2, 2], pad: [3, 3]}
  - {name: resnet-3x3, op: conv, passes: [forward], input: [1, 64, 56, 56], filter: [64, 64, 3, 3],
     pad: [1, 1]}
  - {name: resnet-3x3-fp16, op: conv, dtype: fp16, passes: [forward], input: [1, 64, 56, 56],
     filter: [64, 64, 3, 3], pad: [1, 1]}
  - {name: resnet-1x1, op: conv, passes: [forward], input: [1, 64, 56, 56], filter: [256, 64, 1, 1]}
  - {name: resnet-pool, op: pooling, passes: [forward], input: [1, 64, 112, 112], window: [3, 3],
     stride: [2, 2], pad: [1, 1]}

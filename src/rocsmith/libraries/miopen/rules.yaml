# What rocsmith knows about MIOpen's models, headers and solvers.

models:
  # A string that only a libMIOpen with a model reader has.
  reader: fdeep
  # The layout that a reader takes, by the key from which it reads an input's shape.
  layouts: {batch_input_shape: Keras 2, batch_shape: Keras 3}
  # Layers that frugally-deep 0.16 dropped, with the class that an older reader has for each.
  dropped_layers: {LSTM: lstm_layer, GRU: gru_layer, Bidirectional: bidirectional_layer}
  # Targets that have a model of their own, if libMIOpen has this class. Others use `shared`.
  own: {gfx90a: Gfx90aModel, gfx942: Gfx942Model}
  shared: gfx908
  # What is lost without a model, by the end of its file name.
  purposes:
    .ktn.model: predicted tuning parameters for one solver
    _encoder.tn.model: predicted tuning parameters for one solver
    .tn.model: the predicted choice of solver in immediate mode

# Headers that MIOpen's kernels include, if libMIOpen has the text of the #include.
rocm_headers: [hip/hip_runtime.h, rocrand/rocrand_xorwow.h]
# A header is not needed if libMIOpen has it inlined, which this line of the header shows.
inlined: {rocrand/rocrand_xorwow.h: '#define ROCRAND_XORWOW_H_'}
# A line of libc++'s <type_traits>.
embedded_libcxx: '# *define _LIBCPP_TYPE_TRAITS'
libc_headers: [features.h, math.h, bits/wordsize.h]
device_libraries: [ocml.bc, ockl.bc, opencl.bc]

# The naive solvers and those that lower a convolution to a GEMM. They apply to nearly everything.
fallback_solvers: 'ConvDirectNaive|Gemm'
# The OpenCL solvers keep their sums in the workload's type, so they round after each term.
narrow_sum_solvers: ConvOcl
# These targets' matrix instructions flush fp16 denormals. So for a convolution's gradients, MIOpen
# asks for the "alternate implementation" of fp16, which multiplies in bf16.
gradients_in_bf16: [gfx90a]

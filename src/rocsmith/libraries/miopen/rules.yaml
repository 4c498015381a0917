# What the audit knows about MIOpen.

models:
  # A string that only a libMIOpen with a model reader has.
  reader: fdeep
  # The key that the reader takes an input's shape from tells its layout.
  layouts: {batch_input_shape: Keras 2, batch_shape: Keras 3}
  # Layers that frugally-deep 0.16 dropped, with the class that an older reader has for each.
  dropped_layers: {LSTM: lstm_layer, GRU: gru_layer, Bidirectional: bidirectional_layer}
  # Whose model each target uses. Only a MIOpen that has the class knows of that model.
  own: {gfx90a: Gfx90aModel, gfx942: Gfx942Model}
  shared: gfx908
  # What goes with a model, by the end of its name.
  purposes:
    .ktn.model: predicted tuning parameters for one solver
    _encoder.tn.model: predicted tuning parameters for one solver
    .tn.model: the predicted choice of solver in immediate mode

# Headers that MIOpen's kernels include, if libMIOpen has the text of the #include.
rocm_headers: [hip/hip_runtime.h, rocrand/rocrand_xorwow.h]
# A header is not needed if its own text, known by this line, is in libMIOpen.
inlined: {rocrand/rocrand_xorwow.h: '#define ROCRAND_XORWOW_H_'}
# A line of libc++'s <type_traits>.
embedded_libcxx: '# *define _LIBCPP_TYPE_TRAITS'
libc_headers: [features.h, math.h, bits/wordsize.h]
device_libraries: [ocml.bc, ockl.bc, opencl.bc]

# The naive solvers and those that lower a convolution to a GEMM. They apply to nearly everything.
fallback_solvers: 'ConvDirectNaive|Gemm'

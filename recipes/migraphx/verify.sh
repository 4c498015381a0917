#!/bin/sh -eu
# Compares a model's result on the GPU with that of MIGraphX's "ref" target, which is plain C++.
# Usage: verify MODEL TOLERANCE [OPTION]...
# The tolerance is for the rms of the errors, as a share of the result's largest element.
model=$1 tolerance=$2
shift 2
status=0
said=$("$PREFIX/bin/migraphx-driver" verify --gpu --rms-tol "$tolerance" "$@" \
  "$TESTS/share/models/$model.onnx" 2>&1) || status=$?
printf '%s\n' "$said"
[ "$status" = 0 ] || exit "$status"

# The driver exits with 0 whatever it finds.
case $said in
  *FAILED* | *"is all zeros"* | *"Non finite"*) ;;
  *"verification passed successfully"*) exit 0 ;;
esac
echo "$model: WRONG. $(printf '%s\n' "$said" | grep -E 'Error|diff|zeros|finite' | tr '\n' ' ')"
exit 1

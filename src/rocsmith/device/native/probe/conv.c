// Convolutions, through Find or in immediate mode, as frameworks call them.
#include "probe.h"

enum { MAX_SOLUTIONS = 32 };

static const float ONE = 1, ZERO = 0;

// Each pass reads two tensors and writes the third. MIOpen gives the functions of the three passes
// the same signatures, but does not keep to one order for the two that are read.
typedef struct {
    const char *name;
    Tensor first, second, result;
    bool swapped; // Whether they change places outside Find and the convolution itself.
    typeof(miopenConvolutionForwardGetWorkSpaceSize) *workspace_size;
    typeof(miopenFindConvolutionForwardAlgorithm) *find;
    typeof(miopenConvolutionForward) *convolve;
    typeof(miopenConvolutionForwardGetSolution) *solutions;
    typeof(miopenConvolutionForwardImmediate) *immediate;
} Pass;

static void pause_execution(bool paused) {
    if (rocsmith_pause)
        rocsmith_pause(paused);
}

static void by_find(miopenHandle_t handle, miopenConvolutionDescriptor_t conv, const Pass *pass) {
    const Tensor a = pass->first, b = pass->second, result = pass->result;
    size_t size;
    check(pass->workspace_size(handle, (pass->swapped ? b : a).descriptor,
                               (pass->swapped ? a : b).descriptor, conv, result.descriptor, &size),
          "GetWorkSpaceSize");
    void *workspace = allocate("workspace", size);
    miopenConvAlgoPerf_t found[MAX_SOLUTIONS];
    int count = 0;
    check(pass->find(handle, a.descriptor, a.data, b.descriptor, b.data, conv, result.descriptor,
                     result.data, MAX_SOLUTIONS, &count, found, workspace, size, false),
          "FindConvolutionAlgorithm");
    check(count == 0, "FindConvolutionAlgorithm, which found nothing,");
    // Any of them may be the fastest on a real card.
    for (int i = 0; i < count; ++i)
        check(pass->convolve(handle, &ONE, a.descriptor, a.data, b.descriptor, b.data, conv,
                             found[i].fwd_algo, &ZERO, result.descriptor, result.data, workspace,
                             size),
              "Convolution");
    CALL(hipFree, workspace);
}

static void begin_solver(uint64_t id) {
    Event event = mark("solver");
    event_number(&event, "id", id);
    event_end(&event);
    // MIOpen tells a solver's name only in its log, after this line.
    fprintf(stderr, "probe: solver %llu\n", (unsigned long long)id);
}

static void immediately(miopenHandle_t handle, miopenConvolutionDescriptor_t conv,
                        const Pass *pass) {
    const Tensor a = pass->swapped ? pass->second : pass->first;
    const Tensor b = pass->swapped ? pass->first : pass->second, result = pass->result;
    miopenConvSolution_t found[MAX_SOLUTIONS];
    size_t count = 0;
    check(pass->solutions(handle, a.descriptor, b.descriptor, conv, result.descriptor,
                          MAX_SOLUTIONS, &count, found),
          "GetSolution");
    check(count == 0, "GetSolution, which found nothing,");
    for (size_t i = 0; i < count; ++i) {
        begin_solver(found[i].solution_id);
        load(a);
        load(b);
        poison(result);
        void *workspace = allocate("workspace", found[i].workspace_size);
        check(pass->immediate(handle, a.descriptor, a.data, b.descriptor, b.data, conv,
                              result.descriptor, result.data, workspace, found[i].workspace_size,
                              found[i].solution_id),
              "ConvolutionImmediate");
        save(result);
        CALL(hipFree, workspace);
    }
}

// Find leaves every solver that applies in the user's database, where immediate mode looks first.
static void with_every_solver(miopenHandle_t handle, miopenConvolutionDescriptor_t conv,
                              const Pass *pass) {
    pause_execution(true);
    by_find(handle, conv, pass);
    pause_execution(false);
    immediately(handle, conv, pass);
}

void run_conv(miopenHandle_t handle) {
    const bool channels_last = number_option("channels_last");
    const Tensor x = tensor("x", shape_option("input"), data_type(), channels_last);
    const Tensor w = tensor("w", shape_option("filter"), data_type(), channels_last);
    const miopenDataType_t sums = data_type() == miopenInt8 ? miopenInt32 : data_type();
    const Tensor y = tensor("y", shape_option("output"), sums, channels_last);
    const Shape pad = shape_option("pad"), stride = shape_option("stride");
    const Shape dilation = shape_option("dilation");

    miopenConvolutionDescriptor_t conv;
    CALL(miopenCreateConvolutionDescriptor, &conv);
    CALL(miopenInitConvolutionNdDescriptor, conv, pad.rank, pad.at, stride.at, dilation.at,
         number_option("transposed") ? miopenTranspose : miopenConvolution);
    CALL(miopenSetConvolutionGroupCount, conv, number_option("groups"));

#define FUNCTIONS(Name)                                                                            \
    miopenConvolution##Name##GetWorkSpaceSize, miopenFindConvolution##Name##Algorithm,             \
        (typeof(miopenConvolutionForward) *)miopenConvolution##Name,                               \
        miopenConvolution##Name##GetSolution, miopenConvolution##Name##Immediate
    const Pass passes[] = {
        {"forward", x, w, y, true, FUNCTIONS(Forward)},
        {"backward-data", y, w, x, false, FUNCTIONS(BackwardData)},
        {"backward-weights", y, x, w, false, FUNCTIONS(BackwardWeights)},
    };
    typeof(by_find) *run = option_is("find", "immediate") ? immediately
                           : option_is("find", "every")   ? with_every_solver
                                                          : by_find;
    for (size_t i = 0; i < sizeof passes / sizeof *passes; ++i)
        if (begin_pass(passes[i].name))
            run(handle, conv, &passes[i]);
}

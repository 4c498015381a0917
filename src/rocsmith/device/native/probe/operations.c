// The choice of workload, for a subject with MIOpen or with modules.
#include "probe.h"

void run_operation(void) {
    if (optional("module"))
        return run_module();
    miopenHandle_t handle;
    CALL(miopenCreate, &handle);
    if (option_is("op", "conv"))
        run_conv(handle);
    else if (option_is("op", "lstm"))
        run_lstm(handle);
    else if (option_is("op", "batchnorm"))
        run_batchnorm(handle);
    else
        run_pooling(handle);
    CALL(hipDeviceSynchronize);
    CALL(miopenDestroy, handle);
}

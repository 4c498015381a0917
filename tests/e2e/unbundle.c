// unbundle BUNDLE ENTRY OUT: takes one entry from an offload bundle as the HIP runtime does.
#include <amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>

#define CALL(call)                                                                                 \
    if (amd_comgr_##call != AMD_COMGR_STATUS_SUCCESS)                                              \
    return puts(#call), 1

int main(int count, char **arguments) {
    static char bytes[1 << 28];
    size_t size = fread(bytes, 1, sizeof bytes, fopen(arguments[1], "rb"));
    amd_comgr_data_t bundle, code;
    amd_comgr_data_set_t input, output;
    amd_comgr_action_info_t action;
    CALL(create_data(AMD_COMGR_DATA_KIND_OBJ_BUNDLE, &bundle));
    CALL(set_data(bundle, size, bytes));
    CALL(set_data_name(bundle, "bundle.hipfb"));
    CALL(create_data_set(&input));
    CALL(create_data_set(&output));
    CALL(data_set_add(input, bundle));
    CALL(create_action_info(&action));
    CALL(action_info_set_bundle_entry_ids(action, (const char **)&arguments[2], 1));
    CALL(do_action(AMD_COMGR_ACTION_UNBUNDLE, action, input, output));
    CALL(action_data_get_data(output, AMD_COMGR_DATA_KIND_EXECUTABLE, 0, &code));
    CALL(get_data(code, &size, NULL));
    CALL(get_data(code, &size, bytes));
    return fwrite(bytes, 1, size, fopen(arguments[3], "wb")) != size;
}

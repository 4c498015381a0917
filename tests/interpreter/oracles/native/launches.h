// The list of launches that both drivers read, one to a line, and the files that it names.

#include <stdio.h>
#include <stdlib.h>

enum { WORK_BYTES_PER_ITEM = 64 };

struct launch {
    char code[256], kernel[256], inputs[256], outputs[256];
    unsigned groups, group_size;
    size_t input_bytes, output_bytes;
};

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static int next_launch(FILE *list, struct launch *launch) {
    return fscanf(list, "%255s %255s %u %u %255s %zu %255s %zu", launch->code, launch->kernel,
                  &launch->groups, &launch->group_size, launch->inputs, &launch->input_bytes,
                  launch->outputs, &launch->output_bytes) == 8;
}

static size_t work_bytes(const struct launch *launch) {
    return (size_t)launch->groups * launch->group_size * WORK_BYTES_PER_ITEM;
}

static void *read_inputs(const struct launch *launch) {
    FILE *file = fopen(launch->inputs, "rb");
    void *bytes = malloc(launch->input_bytes);
    require(file && fread(bytes, launch->input_bytes, 1, file) == 1, launch->inputs);
    fclose(file);
    return bytes;
}

static void write_outputs(const struct launch *launch, const void *bytes, size_t size) {
    FILE *file = fopen(launch->outputs, "wb");
    require(file && fwrite(bytes, size, 1, file) == 1 && fclose(file) == 0, launch->outputs);
}

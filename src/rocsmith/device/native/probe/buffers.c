// Device buffers, and the files in the folder data=DIR that fill them and take their results.
// Without that option no data moves.
#include "probe.h"

#include <stdlib.h>

// NaN in every floating-point type.
static const int POISON = 0xff;

void *allocate(const char *name, size_t bytes) {
    void *data;
    CALL(hipMalloc, &data, bytes);
    Event event = event_begin("buffer");
    event_text(&event, "name", name);
    event_number(&event, "address", (uintptr_t)data);
    event_end(&event);
    return data;
}

size_t bytes_of(Shape shape, miopenDataType_t type) {
    size_t bytes = type == miopenInt8 ? 1 : type == miopenHalf || type == miopenBFloat16 ? 2 : 4;
    for (int i = 0; i < shape.rank; ++i)
        if (__builtin_mul_overflow(bytes, shape.at[i], &bytes))
            return SIZE_MAX;
    return bytes;
}

miopenTensorDescriptor_t describe(Shape shape, miopenDataType_t type, bool channels_last) {
    miopenTensorDescriptor_t descriptor;
    CALL(miopenCreateTensorDescriptor, &descriptor);
    if (channels_last)
        CALL(miopenSetNdTensorDescriptorWithLayout, descriptor, type,
             shape.rank == 4 ? miopenTensorNHWC : miopenTensorNDHWC, shape.at, shape.rank);
    else
        CALL(miopenSetTensorDescriptor, descriptor, type, shape.rank, shape.at, NULL);
    return descriptor;
}

Tensor tensor(const char *name, Shape shape, miopenDataType_t type, bool channels_last) {
    const size_t bytes = bytes_of(shape, type);
    void *data = allocate(name, bytes);
    return (Tensor){name, describe(shape, type, channels_last), data, bytes};
}

static FILE *open_data(const char *name, const char *mode) {
    char *path;
    check(asprintf(&path, "%s/%s", option("data"), name) < 0, "asprintf");
    FILE *file = fopen(path, mode);
    check(!file, path);
    free(path);
    return file;
}

static void transfer(FILE *file, const Tensor *pieces, size_t count, bool loading) {
    for (const Tensor *piece = pieces; piece < pieces + count; ++piece) {
        void *host = malloc(piece->bytes);
        if (loading) {
            check(fread(host, piece->bytes, 1, file) != 1, "fread");
            CALL(hipMemcpy, piece->data, host, piece->bytes, hipMemcpyHostToDevice);
        } else {
            CALL(hipMemcpy, host, piece->data, piece->bytes, hipMemcpyDeviceToHost);
            check(fwrite(host, piece->bytes, 1, file) != 1, "fwrite");
        }
        free(host);
    }
    check(fclose(file), "fclose");
}

void load_pieces(const Tensor *pieces, size_t count) {
    if (optional("data"))
        transfer(open_data(pieces->name, "r"), pieces, count, true);
}

void save_pieces(const Tensor *pieces, size_t count) {
    static int saved;
    if (!optional("data"))
        return;
    char file[32];
    snprintf(file, sizeof file, "result-%d", ++saved);
    CALL(hipDeviceSynchronize);
    transfer(open_data(file, "w"), pieces, count, false);
    Event event = event_begin("result");
    event_text(&event, "name", pieces->name);
    event_text(&event, "file", file);
    event_end(&event);
}

Tensor load(Tensor whole) {
    load_pieces(&whole, 1);
    return whole;
}

void save(Tensor whole) { save_pieces(&whole, 1); }

void poison(Tensor whole) {
    if (optional("data"))
        CALL(hipMemset, whole.data, POISON, whole.bytes);
}

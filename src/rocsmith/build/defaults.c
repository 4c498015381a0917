// Carries a recipe's settings into any process that loads its libraries.
//
// Their calls to getenv are renamed to GETENV, which gives the user's value or else the default.
// The environment itself is not changed, so nothing leaks into child processes. The exception is
// PREPEND, for libraries that read `environ` themselves.
#define _GNU_SOURCE
#include "gpus.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

static struct Setting {
    // The value of the last two is the folder that lists the installed targets.
    enum { END, DEFAULT, PREPEND, SERVED, CARDS_WITH_CODE, CARDS_OF_ONE_TARGET } kind;
    const char *target; // Empty for all.
    const char *name;
    char *value;
} settings[] = {
#include "settings.h"
    {END}};

// These bind to the HIP runtime that the library itself uses.
__attribute__((weak)) int hipGetDevice(int *device);
__attribute__((weak)) int hipGetDevicePropertiesR0600(void *properties, int device);

// hipDeviceProp_t of ROCm 6 and 7. The function's name changes when this layout does.
typedef struct {
    _Alignas(8) char before[1160];
    char gcnArchName[256];
    char after[56];
} Properties;

// MIOpen reads a variable once, so a process with mixed GPUs gets the setting of the current one.
static int device_is(const char *target) {
    Properties properties;
    int device;
    if (!hipGetDevice || !hipGetDevicePropertiesR0600 || hipGetDevice(&device) != 0 ||
        hipGetDevicePropertiesR0600(&properties, device) != 0)
        return 0;
    *strchrnul(properties.gcnArchName, ':') = '\0';
    return strcmp(properties.gcnArchName, target) == 0;
}

static int machine_has(const char *target) {
    Gpu gpus[MOST_GPUS];
    for (int count = list_gpus(gpus); count--;)
        if (strcmp(gpus[count].name, target) == 0)
            return 1;
    return 0;
}

// The runtime asks for NAME_NODE before NAME, so a machine's other cards stay what they are.
static int serves(const struct Setting *setting, const char *asked) {
    const size_t length = strlen(setting->name);
    if (strncmp(asked, setting->name, length) != 0 || asked[length] != '_' || getenv(setting->name))
        return 0;
    Gpu gpus[MOST_GPUS];
    for (int count = list_gpus(gpus); count--;)
        if (gpus[count].node == atoi(asked + length + 1))
            return strcmp(gpus[count].name, setting->target) == 0;
    return 0;
}

// Renames a GPU to the target whose code it runs, by the user's override or else by the stack's.
static void name_by_code(Gpu *gpu) {
    char own[sizeof OVERRIDE + 16];
    snprintf(own, sizeof own, OVERRIDE "_%d", gpu->node);
    const char *version = getenv(own) ?: getenv(OVERRIDE);
    for (const struct Setting *row = settings; !version && row->kind != END; ++row)
        if (row->kind == SERVED && strcmp(row->target, gpu->name) == 0)
            version = row->value;
    unsigned major, minor, stepping;
    if (version && sscanf(version, "%2u.%1u.%2u", &major, &minor, &stepping) == 3)
        snprintf(gpu->name, sizeof gpu->name, "gfx%u%x%x", major, minor, stepping);
}

static int is_installed(const char *folder, const char *target) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, target);
    return access(path, F_OK) == 0;
}

// Returns a value for ROCR_VISIBLE_DEVICES, or NULL to hide nothing. With code for no card, all
// stay, so that the libraries can say what they lack.
static char *usable_cards(const struct Setting *setting) {
    static char list[4 * MOST_GPUS + 1];
    if (getenv("HIP_VISIBLE_DEVICES") || getenv("CUDA_VISIBLE_DEVICES"))
        return NULL;
    Gpu gpus[MOST_GPUS];
    const Gpu *largest = NULL;
    const int count = list_gpus(gpus);
    for (Gpu *gpu = gpus; gpu < gpus + count; ++gpu) {
        name_by_code(gpu);
        if (is_installed(setting->value, gpu->name) &&
            (!largest || gpu->compute_units > largest->compute_units))
            largest = gpu;
    }
    int length = 0, shown = 0;
    for (int index = 0; largest && index < count; ++index)
        if (setting->kind == CARDS_OF_ONE_TARGET ? strcmp(gpus[index].name, largest->name) == 0
                                                 : is_installed(setting->value, gpus[index].name))
            length += sprintf(list + length, shown++ ? ",%d" : "%d", index);
    return shown && shown < count ? list : NULL;
}

static int applies(const struct Setting *setting) {
    const int is_for_hsa = strncmp(setting->name, "HSA_", strlen("HSA_")) == 0;
    return !*setting->target || (is_for_hsa ? machine_has : device_is)(setting->target);
}

static char *value_by(const struct Setting *setting, const char *name) {
    if (setting->kind == SERVED)
        return serves(setting, name) ? setting->value : NULL;
    if (setting->kind == PREPEND || strcmp(setting->name, name) != 0)
        return NULL;
    if (setting->kind == DEFAULT)
        return applies(setting) ? setting->value : NULL;
    return usable_cards(setting);
}

char *GETENV(const char *name) {
    char *value = getenv(name);
    for (const struct Setting *row = settings; !value && row->kind != END; ++row)
        value = value_by(row, name);
    return value;
}

// Works out the prefix from this library's own path, so that the tree can be moved.
static char *find_prefix(void) {
    Dl_info self;
    char *path = dladdr(settings, &self) ? realpath(self.dli_fname, NULL) : NULL;
    const long length = path ? strrchr(path, '/') - path - (long)strlen(LIBRARIES) : -1;
    if (length < 0) {
        free(path);
        return NULL;
    }
    path[length] = '\0';
    return path;
}

static char *expand(char *value, const char *prefix) {
    static const char PLACEHOLDER[] = "{prefix}";
    const char *at = strstr(value, PLACEHOLDER);
    char *expanded;
    if (!at || asprintf(&expanded, "%.*s%s%s", (int)(at - value), value, prefix,
                        expand((char *)at + strlen(PLACEHOLDER), prefix)) < 0)
        return value;
    return expanded;
}

static void prepend(const char *name, const char *words) {
    const char *given = getenv(name);
    char *joined;
    if (!given || !*given) {
        setenv(name, words, 1);
    } else if (!strstr(given, words) && asprintf(&joined, "%s %s", words, given) >= 0) {
        setenv(name, joined, 1);
        free(joined);
    }
}

__attribute__((constructor)) static void start(void) {
    char *prefix = find_prefix();
    for (struct Setting *row = settings; prefix && row->kind != END; ++row) {
        row->value = expand(row->value, prefix);
        if (row->kind == PREPEND)
            prepend(row->name, row->value);
    }
    free(prefix);
}

// Carries a recipe's settings into any process that loads its libraries.
//
// Their calls to getenv are renamed to GETENV, which gives the user's value or else the default.
// The environment itself is not changed, so nothing leaks into child processes. The exception is
// PREPEND, for libraries that read `environ` themselves.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct Setting {
    enum { END, DEFAULT, PREPEND, SERVED } kind;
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

// The HSA runtime reads its variables before HIP knows a device, so ask the kernel driver. Nodes
// are counted as that runtime does: without the cards that this process may not use.
static int name_of_node(int wanted, char name[32]) {
    for (int node = 0;; ++node) {
        char line[128];
        snprintf(line, sizeof line, "/sys/class/kfd/kfd/topology/nodes/%d/properties", node);
        FILE *file = fopen(line, "re");
        if (!file && errno != EPERM) // A control group can hide a card.
            return 0;
        if (!file)
            continue;
        unsigned version = 0, minor = 0;
        while (fgets(line, sizeof line, file)) {
            sscanf(line, "gfx_target_version %u", &version);
            sscanf(line, "drm_render_minor %u", &minor);
        }
        fclose(file);
        snprintf(line, sizeof line, "/dev/dri/renderD%u", minor);
        const int device = version ? open(line, O_RDWR | O_CLOEXEC) : -1;
        if (device >= 0)
            close(device);
        else if (version && (errno == ENOENT || errno == EPERM))
            continue;
        snprintf(name, 32, "gfx%u%x%x", version / 10000, version / 100 % 100, version % 100);
        if (wanted-- == 0)
            return 1;
    }
}

static int machine_has(const char *target) {
    char name[32];
    for (int node = 0; name_of_node(node, name); ++node)
        if (strcmp(name, target) == 0)
            return 1;
    return 0;
}

// The runtime asks for NAME_NODE before NAME, so a machine's other cards stay what they are.
static int serves(const struct Setting *setting, const char *asked) {
    const size_t length = strlen(setting->name);
    char name[32];
    return strncmp(asked, setting->name, length) == 0 && asked[length] == '_' &&
           !getenv(setting->name) && name_of_node(atoi(asked + length + 1), name) &&
           strcmp(name, setting->target) == 0;
}

static int applies(const struct Setting *setting) {
    const int is_for_hsa = strncmp(setting->name, "HSA_", strlen("HSA_")) == 0;
    return !*setting->target || (is_for_hsa ? machine_has : device_is)(setting->target);
}

char *GETENV(const char *name) {
    char *value = getenv(name);
    for (const struct Setting *row = settings; !value && row->kind != END; ++row)
        if (row->kind == SERVED
                ? serves(row, name)
                : row->kind == DEFAULT && strcmp(row->name, name) == 0 && applies(row))
            value = row->value;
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

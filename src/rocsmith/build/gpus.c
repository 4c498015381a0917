#define _GNU_SOURCE
#include "gpus.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// A container may be given only some of the render nodes.
static int is_withheld(unsigned render_node) {
    char path[32];
    snprintf(path, sizeof path, "/dev/dri/renderD%u", render_node);
    const int device = open(path, O_RDWR | O_CLOEXEC);
    if (device >= 0)
        close(device);
    return device < 0 && (errno == ENOENT || errno == EPERM);
}

int list_gpus(Gpu gpus[MOST_GPUS]) {
    int count = 0;
    for (int folder = 0, node = 0; count < MOST_GPUS; ++folder) {
        char line[128];
        snprintf(line, sizeof line, "/sys/class/kfd/kfd/topology/nodes/%d/properties", folder);
        FILE *file = fopen(line, "re");
        if (!file && errno != EPERM) // A control group can hide a card.
            break;
        if (!file)
            continue;
        unsigned version = 0, render_node = 0, simds = 0, simds_of_a_unit = 0, lines = 0;
        for (; fgets(line, sizeof line, file); ++lines) {
            sscanf(line, "gfx_target_version %u", &version);
            sscanf(line, "drm_render_minor %u", &render_node);
            sscanf(line, "simd_count %u", &simds);
            sscanf(line, "simd_per_cu %u", &simds_of_a_unit);
        }
        fclose(file);
        if (!lines || (version && is_withheld(render_node)))
            continue;
        if (version) {
            Gpu *gpu = &gpus[count++];
            *gpu = (Gpu){.node = node, .compute_units = simds / (simds_of_a_unit ?: 1)};
            snprintf(gpu->name, sizeof gpu->name, "gfx%u%x%x", version / 10000, version / 100 % 100,
                     version % 100);
        }
        ++node;
    }
    return count;
}

/* This host as a device. */
#include "backends/command/command.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Leaves `value` alone if the kernel gives no such line. */
static void read_cpu_fact(const char *key, char *value, size_t size)
{
    char line[512];
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    while (fgets(line, sizeof line, file)) {
        const char *colon = strstr(line, ": ");
        if (colon && strncmp(line, key, strlen(key)) == 0) {
            snprintf(value, size, "%.*s", (int)strcspn(colon + 2, "\n"), colon + 2);
            break;
        }
    }
    fclose(file);
}

static bool find_program(const char *name, struct stat *found)
{
    for (const char *folders = getenv("PATH"); folders && *(folders += strspn(folders, ":"));) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, folders, name);
        if (stat(path, found) == 0 && S_ISREG(found->st_mode))
            return true;
        folders += length;
    }
    return false;
}

/* Size and date show an upgrade without the cost of running each compiler. */
static void describe_toolchain(char *text, size_t size)
{
    static const char *const compilers[] = { "cc", "c++", "gcc", "clang", "gfortran", "nvcc", "hipcc", "icx" };
    const char *declared = getenv("HONE_TOOLCHAIN");
    hone_append(text, size, "toolchain");
    for (size_t i = 0; i < HONE_COUNT(compilers); i++) {
        struct stat found;
        if (!find_program(compilers[i], &found))
            continue;
        const int64_t stamp[] = { found.st_size, found.st_mtime };
        hone_append(text, size, " %s=%.8s", compilers[i], hone_hash_bytes(stamp, sizeof stamp).text);
    }
    if (declared && declared[0])
        hone_append(text, size, " HONE_TOOLCHAIN=%.8s", hone_hash_bytes(declared, strlen(declared)).text);
}

/* In floats, as OpenCL counts it. */
static int64_t vector_width(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx"))
        return __builtin_cpu_supports("avx512f") ? 16 : 8;
#endif
    return 4;
}

void hone_command_host(struct hone_device_info *info)
{
    struct utsname system = { 0 };
    cpu_set_t allowed;
    *info = (struct hone_device_info){
        .id = "command:0", .backend = "command", .vendor = "unknown", .type = "cpu", .vector_width = vector_width()
    };
    info->compute_units =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    info->memory_size = info->max_buffer_size = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

    /* ARM names no model, only a part number. */
    char part[32] = "";
    uname(&system);
    read_cpu_fact("CPU implementer", info->vendor, sizeof info->vendor);
    read_cpu_fact("CPU part", part, sizeof part);
    snprintf(info->name, sizeof info->name, "%s%s%s", system.machine, part[0] ? " part " : "", part);
    read_cpu_fact("vendor_id", info->vendor, sizeof info->vendor);
    read_cpu_fact("model name", info->name, sizeof info->name);
    describe_toolchain(info->fingerprint, sizeof info->fingerprint);
}

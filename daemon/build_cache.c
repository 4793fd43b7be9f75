#include "daemon/build_cache.h"

#include "core/region.h"
#include "proto/paths.h"

#include <fts.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* PoCL keeps a program in pocl/XX/HASH. */
#define PROGRAM_LEVEL 2
#define LEAST_FREE_MIB 8

static double limit = INFINITY;

struct program {
    char *path;
    double bytes;
    time_t used;
};

struct survey {
    struct program *programs;
    size_t count;
    double bytes;
    struct hone_region region;
};

static void take_stock(char *root, struct survey *survey)
{
    FTS *walk = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level == PROGRAM_LEVEL && entry->fts_info == FTS_D) {
            char *path = hone_region_text(&survey->region, entry->fts_path, entry->fts_pathlen);
            if (!path || !hone_grow(&survey->programs, survey->count, sizeof *survey->programs))
                break;
            survey->programs[survey->count++] = (struct program){ .path = path };
        }
        if (survey->count && entry->fts_level > PROGRAM_LEVEL && entry->fts_info == FTS_F) {
            struct program *program = &survey->programs[survey->count - 1];
            program->bytes += (double)entry->fts_statp->st_size;
            program->used = MAX(program->used, entry->fts_statp->st_mtime);
            survey->bytes += (double)entry->fts_statp->st_size;
        }
    }
    if (walk)
        fts_close(walk);
}

static int oldest_first(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    return (a->used > b->used) - (a->used < b->used);
}

void hone_build_cache_set_size(double bytes)
{
    limit = bytes;
}

void hone_build_cache_trim(const char *cache_dir)
{
    char root[PATH_MAX + 8];
    struct survey survey = { 0 };
    snprintf(root, sizeof root, "%s/pocl", cache_dir);
    take_stock(root, &survey);
    if (survey.count)
        qsort(survey.programs, survey.count, sizeof *survey.programs, oldest_first);
    for (size_t i = 0; i < survey.count && survey.bytes > limit; i++) {
        hone_remove_tree(survey.programs[i].path);
        survey.bytes -= survey.programs[i].bytes;
    }
    free(survey.programs);
    hone_region_clear(&survey.region);
}

/* Some file systems report no size at all. */
enum hone_status hone_build_cache_check_room(const char *cache_dir, struct hone_error *err)
{
    struct statvfs disk;
    if (statvfs(cache_dir, &disk) != 0 || disk.f_blocks == 0)
        return HONE_OK;
    double free_bytes = (double)(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * (double)disk.f_frsize;
    if (free_bytes >= LEAST_FREE_MIB << 20)
        return HONE_OK;
    return hone_fail(err, HONE_IO, "the disk is full: builds need %d MiB in %s; free some space", LEAST_FREE_MIB,
                     cache_dir);
}

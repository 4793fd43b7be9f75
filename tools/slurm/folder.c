#include "tools/slurm/folder.h"

#include "proto/paths.h"
#include "tools/files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct slurm_path slurm_path(const char *folder, const char *fmt, ...)
{
    struct slurm_path path = { "" };
    char name[NAME_MAX];
    va_list args;
    va_start(args, fmt);
    vsnprintf(name, sizeof name, fmt, args);
    va_end(args);
    hone_append(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static enum hone_status make_unique(const char *parent, const char *pattern, const char *remedy,
                                    struct slurm_path *folder, struct hone_error *err)
{
    *folder = slurm_path(parent, "%s", pattern);
    if (mkdtemp(folder->text))
        return HONE_OK;
    folder->text[0] = '\0';
    return hone_fail(err, HONE_INVALID, "cannot make a folder in %s: %m; %s", parent, remedy);
}

static enum hone_status write_text(FILE *file, void *text, struct hone_error *err)
{
    fputs(text, file);
    return HONE_OK;
}

enum hone_status slurm_make_night_folder(const char *parent, struct slurm_path *folder, struct hone_error *err)
{
    static char script[] = "#!/bin/sh\nexec \"$1\" nightly shard \"$2\"\n";
    hone_make_directory(parent, err); /* If it fails, the next step tells why. */
    HONE_TRY(make_unique(parent, SLURM_FOLDER_PATTERN, "give --work-dir one that the nodes share", folder, err));
    HONE_TRY(hone_make_directory(slurm_path(folder->text, "out").text, err));
    return cli_file_replace(slurm_path(folder->text, SLURM_SCRIPT).text, write_text, script, err);
}

enum hone_status slurm_make_scratch(struct slurm_path *folder, struct hone_error *err)
{
    /* A task inherits the submitter's TMPDIR, which its node may lack. */
    const char *places[] = { getenv("SLURM_TMPDIR"), getenv("TMPDIR") }, *parent = "/tmp";
    for (size_t i = HONE_COUNT(places); i-- > 0;)
        if (places[i] && places[i][0] == '/' && access(places[i], W_OK) == 0)
            parent = places[i];
    return make_unique(parent, "hone-shard-XXXXXX", "set TMPDIR to one on local disk", folder, err);
}

static enum hone_status write_copy(FILE *to, void *path, struct hone_error *err)
{
    char block[1 << 16];
    FILE *from = fopen(path, "re");
    for (size_t got; from && (got = fread(block, 1, sizeof block, from)) > 0 && fwrite(block, 1, got, to) == got;)
        continue;
    enum hone_status status =
        from && !ferror(from) ? HONE_OK : hone_fail(err, HONE_IO, "cannot read %s: %m", (const char *)path);
    if (from)
        fclose(from);
    return status;
}

enum hone_status slurm_copy_file(const char *from, const char *to, struct hone_error *err)
{
    return cli_file_replace(to, write_copy, (void *)from, err);
}

enum hone_status slurm_write_json(const char *path, const cJSON *json, struct hone_error *err)
{
    char *text = hone_json_print(json, NULL);
    enum hone_status status = text ? cli_file_replace(path, write_text, text, err) : hone_no_memory(err);
    free(text);
    return status;
}

enum hone_status slurm_copy_blobs(const cJSON *json, const char *from, const char *to, struct hone_error *err)
{
    const char *hash = hone_json_text(json, "blob", "");
    const cJSON *item;
    if (hone_is_hash(hash)) {
        struct slurm_path source = slurm_path(from, "%s", hash), target = slurm_path(to, "%s", hash);
        if (access(source.text, F_OK) == 0 && access(target.text, F_OK) != 0)
            HONE_TRY(slurm_copy_file(source.text, target.text, err));
    }
    cJSON_ArrayForEach (item, json)
        HONE_TRY(slurm_copy_blobs(item, from, to, err));
    return HONE_OK;
}

enum hone_status slurm_copy_chips(const char *from, const char *to, struct hone_error *err)
{
    enum hone_status status = HONE_OK;
    DIR *chips = opendir(slurm_path(from, "chips").text);
    if (!chips)
        return HONE_OK;
    for (const struct dirent *entry; status == HONE_OK && (entry = readdir(chips));)
        if (fnmatch("*.json", entry->d_name, FNM_PERIOD) == 0)
            status = slurm_copy_file(slurm_path(from, "chips/%s", entry->d_name).text,
                                     slurm_path(to, "chips/%s", entry->d_name).text, err);
    closedir(chips);
    return status;
}

struct slurm_tail slurm_tail(int fd)
{
    struct slurm_tail tail = { "" };
    off_t room = sizeof tail.text - 1, start = MAX(0, lseek(fd, 0, SEEK_END) - room);
    for (ssize_t length = pread(fd, tail.text, (size_t)room, start); length > 0 && tail.text[length - 1] == '\n';)
        tail.text[--length] = '\0';
    const char *first_break = start > 0 ? strchr(tail.text, '\n') : NULL;
    if (first_break)
        memmove(tail.text, first_break + 1, strlen(first_break));
    hone_mend_utf8(tail.text);
    return tail;
}

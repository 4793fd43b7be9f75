/* The checks of programs, the config file, folders and the store. */
#include "proto/rpc.h"
#include "store/examine.h"
#include "tools/doctor/doctor.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOW_DISK_BYTES (64 << 20)
#define ELSEWHERE "set HONE_HOME to a folder that you can write to"

void doctor_check_programs(struct doctor *doctor)
{
    char daemon[PATH_MAX];
    struct hone_error err;
    bool has_worker = hone_sibling_program("hone-worker", doctor->worker_program, &err) == HONE_OK;
    if (!has_worker)
        doctor->worker_program[0] = '\0';
    if (has_worker && hone_sibling_program("honed", daemon, &err) == HONE_OK)
        doctor_note(doctor, "programs", DOCTOR_OK, NULL, "hone " HONE_VERSION " in %s", dirname(daemon));
    else
        doctor_note(doctor, "programs", DOCTOR_FAULT,
                    "put hone, honed and hone-worker in one folder, as `make install` does", "%s", err.message);
}

void doctor_check_settings(struct doctor *doctor)
{
    struct hone_error err;
    const char *path = doctor->paths.settings;
    if (hone_settings_read(&doctor->settings, path, false, &err) != HONE_OK)
        doctor_note(doctor, "config", DOCTOR_FAULT, "correct it, since the daemon will not start until then", "%s",
                    err.message);
    else
        doctor_note(doctor, "config", DOCTOR_OK, NULL, "%s", access(path, F_OK) == 0 ? path : "the defaults");
}

/* A daemon that runs, or that a service manager will start, may be another user's. */
static bool needs_to_write(const struct doctor *doctor)
{
    return !doctor->daemon && doctor->presence != HONE_DAEMON_ON_CALL;
}

/* The folder that holds `file`, or in which the folders that lead to it would be made. */
static const char *nearest_folder(const char *file, char copy[PATH_MAX])
{
    snprintf(copy, PATH_MAX, "%s", file);
    char *folder = dirname(copy);
    while (access(folder, F_OK) != 0 && strcmp(folder, "/") != 0)
        folder = dirname(folder);
    return folder;
}

static bool check_folder(struct doctor *doctor, const char *file)
{
    char copy[PATH_MAX];
    struct stat about;
    const char *folder = nearest_folder(file, copy);
    if (stat(folder, &about) == 0 && !S_ISDIR(about.st_mode))
        doctor_note(doctor, "folders", DOCTOR_FAULT, "move that file, or " ELSEWHERE, "%s is not a folder", folder);
    else if (needs_to_write(doctor) && access(folder, W_OK | X_OK) != 0)
        doctor_note(doctor, "folders", DOCTOR_FAULT, "make it writable, or " ELSEWHERE, "cannot write to %s: %s",
                    folder, strerror(errno));
    else
        return true;
    return false;
}

void doctor_check_folders(struct doctor *doctor)
{
    const struct hone_paths *paths = &doctor->paths;
    const char *const files[] = { paths->store, paths->socket, paths->log, paths->cache };
    char copy[PATH_MAX];
    struct statvfs disk;
    for (size_t i = 0; i < HONE_COUNT(files); i++)
        if (!check_folder(doctor, files[i]))
            return;
    const char *folder = nearest_folder(paths->store, copy);
    if (statvfs(folder, &disk) != 0) {
        doctor_note(doctor, "folders", DOCTOR_FAULT, ELSEWHERE, "cannot examine %s: %s", folder, strerror(errno));
        return;
    }
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    enum doctor_state state = room == 0 ? DOCTOR_FAULT : room < LOW_DISK_BYTES ? DOCTOR_WARNING : DOCTOR_OK;
    doctor_note(doctor, "folders", state, state == DOCTOR_OK ? NULL : "free some space; `hone gc` thins the store",
                "%s free in %s", hone_format_bytes(room).text, folder);
}

void doctor_check_store(struct doctor *doctor)
{
    const char *path = doctor->paths.store;
    struct hone_examination found;
    struct hone_error err;
    struct stat file;
    if (stat(path, &file) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
        doctor_note(doctor, "store", DOCTOR_OK, NULL, "none yet; the daemon will make %s", path);
    } else if (access(path, needs_to_write(doctor) ? R_OK | W_OK : R_OK) != 0) {
        doctor_note(doctor, "store", needs_to_write(doctor) ? DOCTOR_FAULT : DOCTOR_WARNING,
                    "run this as the store's owner, or mend its permissions", "cannot open %s: %s", path,
                    strerror(errno));
    } else if (hone_store_examine(path, &found, &err) != HONE_OK) {
        doctor_note(doctor, "store", DOCTOR_FAULT,
                    found.is_newer ? "install the hone that made it, or set HONE_HOME elsewhere"
                                   : "run `hone stop`, move hone.db, hone.db-wal and hone.db-shm away, and copy a "
                                     "backup to hone.db if you have one",
                    "%s: %s", path, err.message);
    } else if (found.writer && found.writer != doctor->daemon) {
        doctor_note(doctor, "store", DOCTOR_WARNING, "end that transaction, since nothing can be stored meanwhile",
                    "process %d is writing to %s", (int)found.writer, path);
    } else {
        doctor_note(doctor, "store", DOCTOR_OK, NULL, "%s is intact (%s)", path,
                    hone_format_bytes((double)file.st_size).text);
    }
    if (doctor->store_error[0])
        doctor_note(doctor, "store", DOCTOR_FAULT, "remove the cause, and the daemon goes on by itself",
                    "the daemon reports: %s", doctor->store_error);
}

/* The check of the socket, and of the daemon behind it. */
#include "client/remote.h"
#include "core/device.h"
#include "proto/rpc.h"
#include "tools/doctor/doctor.h"

#include <string.h>
#include <sys/stat.h>

#define CHECK "socket"
#define RESTART "run `hone stop`; the next command starts a new daemon"
#define OWN_HOME "set HONE_HOME to a folder of your own"
#define KILL "end the honed that holds hone.lock; its jobs go on when the next command starts another"

static void judge_status(struct doctor *doctor, const cJSON *status)
{
    const char *socket = doctor->paths.socket, *store = hone_json_text(status, "store", doctor->paths.store);
    const char *version = hone_json_text(status, "version", "?");
    const char *theirs = hone_json_text(status, "driver_settings", "");
    struct hone_driver_settings ours = hone_driver_settings();
    if (strcmp(store, doctor->paths.store) != 0) {
        doctor_note(doctor, CHECK, DOCTOR_FAULT, "run `hone stop`, or set HONE_HOME to keep the two apart",
                    "the daemon at %s serves another store, %s", socket, store);
        return;
    }
    doctor->daemon = (pid_t)hone_json_number(status, "pid", 0);
    hone_append(doctor->store_error, sizeof doctor->store_error, "%s", hone_json_text(status, "store_error", ""));
    if (strcmp(version, HONE_VERSION) != 0)
        doctor_note(doctor, CHECK, DOCTOR_WARNING, RESTART, "the daemon has version %s, and this is " HONE_VERSION,
                    version);
    else if (strcmp(theirs, ours.text) != 0)
        doctor_note(doctor, CHECK, DOCTOR_WARNING, RESTART,
                    "the daemon measures with its own driver settings (%s), not this shell's (%s)",
                    theirs[0] ? theirs : "none", ours.text[0] ? ours.text : "none");
    else
        doctor_note(doctor, CHECK, DOCTOR_OK, NULL, "the daemon, process %d, answers at %s", (int)doctor->daemon,
                    socket);
}

static void ask_status(struct doctor *doctor, struct hone_remote *remote)
{
    struct hone_error err;
    cJSON *status;
    if (hone_remote_call_within(remote, "status", NULL, 0, &status, &err) != HONE_OK)
        doctor_note(doctor, CHECK, DOCTOR_FAULT, "see hone.log, or the service's journal", "%s: %s",
                    doctor->paths.socket, err.message);
    else if (!status)
        doctor_note(doctor, CHECK, DOCTOR_FAULT, KILL, "the daemon does not answer at %s", doctor->paths.socket);
    else
        judge_status(doctor, status);
    cJSON_Delete(status);
}

/* A socket that a dead daemon left is no fault: the next daemon replaces it. */
static void explain_silence(struct doctor *doctor)
{
    const char *socket = doctor->paths.socket;
    struct hone_error err;
    struct stat file;
    if (doctor->presence == HONE_DAEMON_RUNNING)
        doctor_note(doctor, CHECK, DOCTOR_FAULT, "give this shell the daemon's XDG_RUNTIME_DIR, or " KILL,
                    "a daemon holds the store, but nothing listens at %s", socket);
    else if (hone_presence_may_start(&doctor->paths, &err) != HONE_OK)
        doctor_note(doctor, CHECK, DOCTOR_FAULT, "have the store's owner start it, or " OWN_HOME, "%s", err.message);
    else if (lstat(socket, &file) == 0 && S_ISDIR(file.st_mode))
        doctor_note(doctor, CHECK, DOCTOR_FAULT, "move it away", "%s is a folder", socket);
    else
        doctor_note(doctor, CHECK, DOCTOR_OK, NULL, "no daemon runs; the next command starts one at %s", socket);
}

void doctor_check_socket(struct doctor *doctor)
{
    struct hone_remote remote = { 0 };
    struct hone_error err;
    /* A lock that cannot be read counts as free. The check of folders names the cause. */
    (void)hone_presence_find(&doctor->paths, &doctor->presence, &err);
    if (doctor->presence == HONE_DAEMON_ON_CALL) { /* Connecting would start it. */
        doctor_note(doctor, CHECK, DOCTOR_OK, NULL, "no daemon runs; the service manager starts one at %s",
                    doctor->paths.socket);
        return;
    }
    enum hone_status status = hone_remote_open(&remote, &doctor->paths, &err);
    if (status == HONE_OK)
        ask_status(doctor, &remote);
    else if (status == HONE_NOT_FOUND)
        explain_silence(doctor);
    else
        doctor_note(doctor, CHECK, DOCTOR_FAULT, "have its owner admit you, or " OWN_HOME, "%s", err.message);
    hone_remote_close(&remote);
}

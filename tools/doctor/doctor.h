/* tools/doctor/doctor.h: the checks of `hone doctor`. None of them starts the daemon or writes to the store. */
#ifndef HONE_TOOLS_DOCTOR_H
#define HONE_TOOLS_DOCTOR_H

#include "core/json.h"
#include "proto/paths.h"
#include "proto/presence.h"
#include "proto/settings.h"

enum doctor_state { DOCTOR_OK, DOCTOR_WARNING, DOCTOR_FAULT, DOCTOR_STATE_COUNT };

struct doctor {
    struct hone_paths paths;
    const char *device; /* that the user named, or NULL */

    /* What earlier checks found, for later ones. */
    char worker_program[PATH_MAX]; /* empty if there is none */
    struct hone_settings settings;
    enum hone_presence presence;
    pid_t daemon;           /* 0 unless it answered */
    char store_error[1024]; /* what it said is wrong with its store, if anything */

    cJSON *findings;
    size_t counts[DOCTOR_STATE_COUNT];
};

/* Records a finding. `remedy` is NULL for DOCTOR_OK, and only then. */
__attribute__((format(printf, 5, 6))) void doctor_note(struct doctor *doctor, const char *check,
                                                       enum doctor_state state, const char *remedy, const char *fmt,
                                                       ...);

/* In the order in which they must run. */
void doctor_check_programs(struct doctor *doctor);
void doctor_check_settings(struct doctor *doctor);
void doctor_check_socket(struct doctor *doctor);
void doctor_check_folders(struct doctor *doctor);
void doctor_check_store(struct doctor *doctor);

/* Fails only if the user named a device that does not exist. */
enum hone_status doctor_check_devices(struct doctor *doctor, struct hone_error *err);

#endif

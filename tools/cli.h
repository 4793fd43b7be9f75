/* tools/cli.h: one run of the hone command, and what its subcommands share. */
#ifndef HONE_TOOLS_CLI_H
#define HONE_TOOLS_CLI_H

#include "client/remote.h"

enum cli_exit { CLI_DONE, CLI_JOB_FAILED, CLI_BAD_INPUT, CLI_TROUBLE, CLI_INTERRUPTED = 130 };

/* A command takes the options of a set of groups. */
enum cli_group {
    CLI_GENERAL = 1,
    CLI_DEVICE = 2,
    CLI_TUNING = 4,
    CLI_NARROWING = 8,
    CLI_SPACE = 16,
    CLI_MSTUNER = 32,
    CLI_JOB_FILES = 64,
    CLI_EMIT = 128,
    CLI_REPLAY = 256,
    CLI_SHAPES = 1 << 9,
    CLI_CONFIG = 1 << 10,
    CLI_BEST = 1 << 11,
    CLI_PIN = 1 << 12,
    CLI_MISSES = 1 << 13,
    CLI_EXPORT = 1 << 14,
    CLI_IMPORT = 1 << 15,
    CLI_NIGHTLY = 1 << 16,
    CLI_REPORT = 1 << 17,
    CLI_GC = 1 << 18,
    CLI_STATUS = 1 << 19,
    CLI_EXPRESSION = 1 << 20, /* of every command that takes NAME=VALUE */
};

#define CLI_MANY INT_MAX

struct cli {
    const struct cli_command *command; /* or NULL */
    const char **args;                 /* the words after the command that are not options */
    int arg_count;
    cJSON *options; /* the values of those given, by name: "--shapes" */
    bool json;
    bool mstuner;            /* the flags are msTuner's */
    long long device_number; /* that they gave in place of a device's id, or 0 */
    struct hone_remote remote;
    enum cli_exit exit; /* counts when the command returns HONE_OK */
};

struct cli_command {
    const char *name, *usage, *summary;
    int min_args, max_args;
    unsigned groups; /* besides CLI_GENERAL */
    enum hone_status (*run)(struct cli *cli, struct hone_error *err);
};

extern const struct cli_command cli_commands[];
extern const size_t cli_command_count;

/* Opens `remote` unless it is open, starting the daemon if need be. */
enum hone_status cli_connect(struct cli *cli, struct hone_error *err);

/* Calls the daemon, starting it if need be. The caller deletes the result. */
enum hone_status cli_call(struct cli *cli, const char *method, const cJSON *params, cJSON **result,
                          struct hone_error *err);

/* Calls the daemon and prints the result: as it is with --json, else through `show`. Takes `params`, or NULL. */
enum hone_status cli_query(struct cli *cli, const char *method, cJSON *params, void (*show)(const cJSON *result),
                           struct hone_error *err);

/* The command's JOB argument, and the params that name a job. */
enum hone_status cli_job_argument(const struct cli *cli, long long *job, struct hone_error *err);
cJSON *cli_job_params(long long job);

enum hone_status cli_tune(struct cli *cli, struct hone_error *err);
enum hone_status cli_submit(struct cli *cli, struct hone_error *err);
enum hone_status cli_watch(struct cli *cli, struct hone_error *err);
enum hone_status cli_jobs(struct cli *cli, struct hone_error *err);
enum hone_status cli_cancel(struct cli *cli, struct hone_error *err);
enum hone_status cli_trials(struct cli *cli, struct hone_error *err);
enum hone_status cli_best(struct cli *cli, struct hone_error *err);
enum hone_status cli_pin(struct cli *cli, struct hone_error *err);
enum hone_status cli_unpin(struct cli *cli, struct hone_error *err);
enum hone_status cli_misses(struct cli *cli, struct hone_error *err);
enum hone_status cli_export(struct cli *cli, struct hone_error *err);
enum hone_status cli_import(struct cli *cli, struct hone_error *err);
enum hone_status cli_emit(struct cli *cli, struct hone_error *err);
enum hone_status cli_space(struct cli *cli, struct hone_error *err);
enum hone_status cli_nightly(struct cli *cli, struct hone_error *err);
enum hone_status cli_history(struct cli *cli, struct hone_error *err);
enum hone_status cli_report(struct cli *cli, struct hone_error *err);
enum hone_status cli_merge(struct cli *cli, struct hone_error *err);
enum hone_status cli_gc(struct cli *cli, struct hone_error *err);
enum hone_status cli_backup(struct cli *cli, struct hone_error *err);
enum hone_status cli_devices(struct cli *cli, struct hone_error *err);
enum hone_status cli_ops(struct cli *cli, struct hone_error *err);
enum hone_status cli_status(struct cli *cli, struct hone_error *err);
enum hone_status cli_doctor(struct cli *cli, struct hone_error *err);
enum hone_status cli_stop(struct cli *cli, struct hone_error *err);

#endif

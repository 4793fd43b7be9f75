/* tools/replay.h: the request that --replay FILE stands for. */
#ifndef HONE_TOOLS_REPLAY_H
#define HONE_TOOLS_REPLAY_H

#include "proto/formats/recording.h"
#include "tools/cli.h"

/* Sends the results of the recording that was read from `path` to the daemon, which it starts if need be. */
enum hone_status cli_send_recording(struct cli *cli, char *path, const struct hone_recording *recording,
                                    struct hone_error *err);

/* Reads the recording, puts its operation in `params` and its shape in `problem`, and for a job sends its results to
 * the daemon, which it starts if need be. */
enum hone_status cli_replay_request(struct cli *cli, bool is_job, cJSON *params, cJSON *problem,
                                    struct hone_error *err);

#endif

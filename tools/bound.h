/* tools/bound.h: what the daemon names, as objects of the client's own: a device, and a config bound to its problem. */
#ifndef HONE_TOOLS_BOUND_H
#define HONE_TOOLS_BOUND_H

#include "backends/sim/schedule.h"
#include "core/binding.h"
#include "tools/cli.h"

/* `id` is a device's, or a back end's name for its first device, or NULL for the default. */
enum hone_status cli_find_device(struct cli *cli, const char *id, struct hone_device_info *device,
                                 struct hone_error *err);

/* The built-in operation that an answer or a trial names, or NULL. */
const struct hone_operation *cli_builtin_of(const cJSON *candidate);

/* Zeroed, it is empty. It borrows from the answer, and must not be copied. */
struct cli_bound {
    struct hone_operation *owned;
    struct hone_device_info device;
    struct hone_problem problem;
    struct hone_binding binding;
};

/* Looks for the answer's operation among the built-in ones, then those that are registered.
 * Fails if it no longer takes the config. Clear the result afterwards, even on failure. */
enum hone_status cli_bind_answer(struct cli *cli, const cJSON *answer, struct cli_bound *bound, struct hone_error *err);
void cli_bound_clear(struct cli_bound *bound);

/* Zeroed, it is empty. It must not be copied. */
struct cli_simulated {
    struct hone_chip chip;
    struct hone_sim_kernel kernel;
};

/* The kernel of a config that is bound to a simulated device. Clear the kernel afterwards, even on failure. */
enum hone_status cli_simulate(const struct cli_bound *bound, struct cli_simulated *simulated, struct hone_error *err);

/* Adds the identities that the built-in operations have for a problem, on any back end; unless `name` is NULL, only of
 * those called so. */
void cli_add_identities(const cJSON *problem, const char *name, cJSON *identities);

#endif

/* tools/slurm/split.h: cutting a night's work into shards of about equal cost. */
#ifndef HONE_TOOLS_SLURM_SPLIT_H
#define HONE_TOOLS_SLURM_SPLIT_H

#include "core/json.h"

/* Gives each of `count` items, whose costs are positive, one of `shards` owners. No two owners' totals differ by more
 * than the cheapest item of the heavier. The same costs give the same owners. False when memory runs out. */
bool slurm_balance(const double *costs, size_t count, size_t shards, size_t *owners);

struct slurm_part {
    cJSON *work; /* as in tools/nightly/night.h; it borrows from the whole */
    size_t problems;
    double share; /* of the whole's cost */
};

struct slurm_split {
    struct slurm_part *parts;
    size_t count;
};

/* Makes `shards` parts, or one for each problem if those are fewer. Each keeps the order of its suites and problems.
 * `known` is the `ops` of the method of that name, with documents. Clear the split afterwards, even on failure. */
enum hone_status slurm_split(const cJSON *work, const cJSON *known, size_t shards, struct slurm_split *split,
                             struct hone_error *err);
void slurm_split_clear(struct slurm_split *split);

/* Fills `costs` with an estimate for each of the suite's problems, which needs no device, and returns their number. */
size_t slurm_suite_costs(const cJSON *suite, const cJSON *known, double *costs);

#endif

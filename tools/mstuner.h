/* tools/mstuner.h: the flags of msTuner, CATLASS's tuner, in terms of hone's own. docs/simulator.md has the rules. */
#ifndef HONE_TOOLS_MSTUNER_H
#define HONE_TOOLS_MSTUNER_H

#include "proto/formats/variables.h"
#include "tools/cli.h"

#define CLI_MSTUNER_DEVICE "sim:910b2"
#define CLI_MSTUNER_DESCRIPTION "catlass_gemm_" /* how that of each case starts */

/* One of the given flags that only msTuner has, or NULL. */
const char *cli_mstuner_flag(const struct cli *cli);

/* If the command line is msTuner's, sets cli->mstuner, checks the flags, and supplies OP, the device and the strategy.
 */
enum hone_status cli_mstuner_translate(struct cli *cli, struct hone_error *err);

/* Adds the sizes and the group count to what the NAME=VALUE arguments say. */
enum hone_status cli_mstuner_fill(const struct cli *cli, const struct hone_variables *variables, cJSON *problem,
                                  struct hone_error *err);

/* Leaves the built-in subkinds that cannot take the flags out of `submit`'s params, and gives the others tensors that
 * agree with them. Fails, with each one's reason, if nothing is left. */
enum hone_status cli_mstuner_filter(struct cli *cli, cJSON *params, struct hone_error *err);

/* msTuner's C is the product before any vector stage. The dtype of that in `op` ("gemm/quant"), or NULL if C is it. */
const char *cli_mstuner_intermediate(const char *op);

/* The GEMM subkinds, in the order in which msTuner visits them. */
#define CLI_MSTUNER_SUBKINDS 6
extern const char *const cli_mstuner_subkinds[CLI_MSTUNER_SUBKINDS];

#endif

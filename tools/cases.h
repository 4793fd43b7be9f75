/* tools/cases.h: a job's trials as msTuner reports its cases. */
#ifndef HONE_TOOLS_CASES_H
#define HONE_TOOLS_CASES_H

#include "core/device.h"
#include "core/tensor.h"

#include <stdio.h>

/* Writes msTuner's CSV, a row for each of `trials`. The caller checks and closes `file`. */
enum hone_status cli_cases_write(FILE *file, const cJSON *trials, const struct hone_device_info *device,
                                 long long device_number, struct hone_error *err);

/* Gives each trial its place in the order in which msTuner generates the default spaces, counting from 1. Where a
 * trial has no such place, or a subkind has several problems, all are numbered as they come. */
void cli_cases_number(const cJSON *trials, const struct hone_device_info *device, size_t *ids);

/* Reads a tensor as a description spells it: fp16xRowMajor. */
bool cli_cases_parse_tensor(const char *word, struct hone_tensor *tensor);

#endif

/* backends/inspect.h: reads a device's memory after a run, and says what is wrong with it.
 * Each returns false after failing the instance's outcome. */
#ifndef HONE_BACKENDS_INSPECT_H
#define HONE_BACKENDS_INSPECT_H

#include "backends/stage.h"

/* A broken guard also leaves the worker spent: the kernel may have written further still. */
bool hone_inspect_guards(struct hone_stage *stage, struct hone_instance *instance);

/* Every byte of a shared storage that lies in no writable view. */
bool hone_inspect_inputs(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set);

bool hone_inspect_outputs(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set);

#endif

/* core/binding.h: an operation's names with their values for one problem, device and config. */
#ifndef HONE_CORE_BINDING_H
#define HONE_CORE_BINDING_H

#include "core/device.h"
#include "core/problem.h"

extern const char *const hone_device_names[];
extern const size_t hone_device_name_count;

/* Borrows from everything it was made of, the config's JSON included. It may be copied. */
struct hone_binding {
    const struct hone_operation *op;
    const struct hone_problem *problem;
    struct hone_value slots[HONE_SLOT_COUNT];
};

/* Gives each parameter its first value. HONE_UNSUPPORTED, with the reason, if the operation does not accept the
 * problem's tensors or its requirements are not met. */
enum hone_status hone_bind(struct hone_binding *binding, const struct hone_operation *op,
                           const struct hone_problem *problem, const struct hone_device_info *device,
                           struct hone_error *err);

/* The same, whatever the operation's requirements. */
enum hone_status hone_bind_problem(struct hone_binding *binding, const struct hone_operation *op,
                                   const struct hone_problem *problem, const struct hone_device_info *device,
                                   struct hone_error *err);

/* Sets every parameter from {"NAME": value, …}. Values need not be in the declared lists. */
enum hone_status hone_bind_config(struct hone_binding *binding, const cJSON *config, struct hone_error *err);
cJSON *hone_binding_config(const struct hone_binding *binding);

/* The first of `conditions` that does not hold, or NULL. */
const struct hone_expr *hone_binding_violation(const struct hone_binding *binding, struct hone_conditions conditions);

/* 0 if the operation does not say. */
double hone_binding_flops(const struct hone_binding *binding);

#endif

/* core/attribute.h: how an operation declares an attribute, and which values a problem may give it. */
#ifndef HONE_CORE_ATTRIBUTE_H
#define HONE_CORE_ATTRIBUTE_H

#include "core/problem.h"

/* Reads a default, or {"type", "default", "stands_for", "incidental"}, as the operation's attribute at `index`. The
 * sizes and tensors must have been declared. */
enum hone_status hone_attribute_declare(struct hone_operation *op, const cJSON *json, size_t index,
                                        struct hone_error *err);

/* Gives the problem's attribute at `index` the value `json`, which it borrows, or NULL if that is the default. */
enum hone_status hone_attribute_set(struct hone_problem *problem, size_t index, const cJSON *json,
                                    struct hone_error *err);

/* Once the sizes and tensors are known, unsets each attribute whose value is the one that its default stands for. */
void hone_attributes_settle(struct hone_problem *problem);

bool hone_has_incidentals(const struct hone_operation *op);

/* What the name of the operation's attribute at `index` means in expressions: a list stands for its length. */
struct hone_value hone_attribute_value(const struct hone_operation *op, size_t index,
                                       const struct hone_problem *problem);

#endif

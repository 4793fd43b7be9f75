/* core/problem.h: a subkind with its shape and tensor configurations. */
#ifndef HONE_CORE_PROBLEM_H
#define HONE_CORE_PROBLEM_H

#include "core/operation.h"

/* The subkind that `name` stands for: a kind alone means its `basic` one. */
void hone_subkind_named(const char *name, char *subkind, size_t size);

/* Sizes and tensors are in the order of `signature`, an operation of the subkind, which must outlive the problem. */
struct hone_problem {
    const struct hone_operation *signature;
    int64_t shape[HONE_MAX_DIMS];
    struct hone_tensor tensors[HONE_MAX_TENSORS];
    const cJSON *attributes[HONE_MAX_ATTRIBUTES]; /* borrowed from what it was read from; NULL for the default */
    uint64_t unaligned;                           /* a mask of the signature's placement; see core/alignment.h */
};

/* Reads {"shape": {…}, "tensors": {…}, "attributes": {…}}. Tensors left out take the signature's defaults. A name
 * may differ in letter case where that is unambiguous. Names that the signature lacks are passed over, since one
 * request can serve several subkinds: hone_problem_check_names() finds those that none has. For such requests,
 * "tensors_by_op": {"kind/subkind": {…}} takes the place of "tensors" in the subkinds that it names. */
enum hone_status hone_problem_parse(const struct hone_operation *signature, const cJSON *json,
                                    struct hone_problem *problem, struct hone_error *err);
enum hone_status hone_problem_check_names(const struct hone_operation *const *signatures, size_t count,
                                          const cJSON *json, struct hone_error *err);

/* {"op", "shape", "tensors", "attributes"} */
cJSON *hone_problem_to_json(const struct hone_problem *problem);

/* The one canonical spelling, which leaves default attributes out: "A=fp32:row B=fp32:row C=fp32:row k=8 m=4 n=2". */
struct hone_problem_key {
    char text[6144];
};
struct hone_problem_key hone_problem_key(const struct hone_problem *problem);

/* The attribute's value or its default; NULL if the problem has no such attribute. */
const cJSON *hone_problem_attribute(const struct hone_problem *problem, const char *name);

/* False if the problem has no such name. */
bool hone_problem_size(const struct hone_problem *problem, const char *name, int64_t *size);
bool hone_problem_tensor(const struct hone_problem *problem, const char *name, struct hone_tensor *tensor);

#endif

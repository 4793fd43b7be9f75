/* core/space.h: the valid configs of an operation for one problem and device. One thread per space.
 *
 * Parameters that no chain of constraints connects vary independently, so a space is kept as a product of groups, each
 * listed on its own. A group too large to list is sampled. The space of an operation that lists its configs is
 * simply those of them that are valid. */
#ifndef HONE_CORE_SPACE_H
#define HONE_CORE_SPACE_H

#include "core/binding.h"
#include "core/selection.h"

/* For each parameter, a position among the space's values. Unused entries are zero. */
struct hone_config {
    uint32_t at[HONE_MAX_PARAMS];
};

struct hone_space_options {
    const char *name;    /* of one of the operation's named spaces, or NULL */
    const cJSON *params; /* {"NAME": [values]} replaces lists; names that the operation lacks are passed over */
    struct hone_traits traits;
    bool patient; /* spend seconds, not tenths, on listing a group before settling for an estimate */
};

#define HONE_WHOLE_SPACE ((struct hone_space_options){ .traits = { HONE_UNSTATED, HONE_UNSTATED } })

struct hone_space_size {
    double total, valid;
    bool exact;   /* or `valid` is an estimate */
    bool indexed; /* hone_space_pick() works */
};

struct hone_space;

/* Copies `binding`, and borrows what it and `options` borrow. Lists nothing until asked for a size or a sample. */
struct hone_space *hone_space_new(const struct hone_binding *binding, struct hone_space_options options,
                                  struct hone_error *err);
void hone_space_free(struct hone_space *space); /* Accepts NULL. */

const struct hone_operation *hone_space_operation(const struct hone_space *space);
struct hone_values hone_space_values(const struct hone_space *space, size_t param);
struct hone_space_size hone_space_size(struct hone_space *space);
bool hone_space_allows(struct hone_space *space, const struct hone_config *config);

/* The space's binding with `config` in it, valid until the next call on the space. */
const struct hone_binding *hone_space_bind(struct hone_space *space, const struct hone_config *config);

/* Finds the config that `binding` holds. False if a value is not listed or the config is not valid. */
bool hone_space_locate(struct hone_space *space, const struct hone_binding *binding, struct hone_config *config);

/* Valid configs in order, the last parameter changing fastest. A space has one such cursor, which `first` rewinds. */
bool hone_space_first(struct hone_space *space, struct hone_config *config);
bool hone_space_next(struct hone_space *space, struct hone_config *config);

/* Whether the cursor stopped because the next valid config is too far off, and not at the end. It can go on. */
bool hone_space_gave_up(const struct hone_space *space);

/* Valid config number `index` in an order of the space's own, at once. Only for a space that is indexed. */
void hone_space_pick(struct hone_space *space, uint64_t index, struct hone_config *config);

/* A valid config: uniformly chosen where the space is indexed. False if none was found. */
bool hone_space_sample(struct hone_space *space, uint64_t *random, struct hone_config *config);

/* The operation's default with each value that the space lacks replaced by the first that it has; if that is not
 * valid, the first valid config. False if there is none. */
bool hone_space_default(struct hone_space *space, struct hone_config *config);

/* Fails, naming the constraint, selection, tie or list of configs that rejects the config in `binding`. Value lists are
 * not checked. */
enum hone_status hone_config_check(const struct hone_binding *binding, struct hone_traits traits,
                                   struct hone_error *err);

/* Fails unless one of the operations has a space called `name`, which may be NULL. */
enum hone_status hone_space_check_name(const struct hone_operation *const *ops, size_t count, const char *name,
                                       struct hone_error *err);

/* Puts the default config of the operation's default space in `binding`. */
enum hone_status hone_bind_default(struct hone_binding *binding, struct hone_error *err);

#endif

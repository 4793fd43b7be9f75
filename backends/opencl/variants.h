/* backends/opencl/variants.h: several configs of a kernel as one program. Most of a build is the compiler reading its
 * own headers and linking its own library, which a joint program does once. */
#ifndef HONE_BACKENDS_OPENCL_VARIANTS_H
#define HONE_BACKENDS_OPENCL_VARIANTS_H

#include <stddef.h>

/* What a name declared by variant number N becomes: printf it with the name and N. */
#define HONE_VARIANT_NAME "%s_hone%zu"

/* Each of `texts` is a whole program. In the result, for the caller to free, none sees another's macros or names.
 * NULL if that cannot be made sure of. The result may still fail to compile where the texts alone would not, for
 * instance when a macro declares a name. */
char *hone_variants_join(const char *const *texts, size_t count);

#endif

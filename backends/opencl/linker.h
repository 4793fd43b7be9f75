/* backends/opencl/linker.h: a quicker link for the kernels that PoCL generates. */
#ifndef HONE_BACKENDS_OPENCL_LINKER_H
#define HONE_BACKENDS_OPENCL_LINKER_H

/* PoCL runs `ld` for each config, and `ld` spends most of its time reading the symbols of system libraries that few
 * kernels use. This puts a script in `cache_dir` before it, which links without them where the kernel needs none, so
 * the code is the same either way. Call it before the driver starts. It changes nothing if the user has set
 * COMPILER_PATH, or if the script cannot be written. */
void hone_opencl_hasten_linker(const char *cache_dir);

#endif

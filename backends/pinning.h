/* backends/pinning.h: lets a driver's pinned threads roam while nothing is timed. PoCL generates code on them, and two
 * workers whose threads are tied to the same core would take turns there while another core idles. */
#ifndef HONE_BACKENDS_PINNING_H
#define HONE_BACKENDS_PINNING_H

/* Both are cheap when there is nothing to do. Call them from the main thread. */
void hone_threads_unpin(void);
void hone_threads_repin(void);

#endif

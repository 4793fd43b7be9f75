/* daemon/acl.h: letting groups into a file without opening it to everyone, through its POSIX access control list. */
#ifndef HONE_DAEMON_ACL_H
#define HONE_DAEMON_ACL_H

#include <stddef.h>
#include <sys/types.h>

#define HONE_ACL_MAX_GROUPS 2

/* Makes `groups` the only named groups that have exactly `permissions` (R_OK, W_OK, X_OK) on the file, which revokes
 * an earlier call. A group that has an entry with other permissions gains these. Returns an errno, or 0. */
int hone_acl_admit(const char *path, const gid_t *groups, size_t count, unsigned permissions);

/* What the file's own group may do. Where there is a list, the mode does not say: it shows the most that any may. */
unsigned hone_acl_owning_group(const char *path);

#endif

#include "daemon/acl.h"

#include <endian.h>
#include <errno.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define ATTRIBUTE "system.posix_acl_access"
#define MAX_ENTRIES 256
#define NOBODY ((uint32_t)ACL_UNDEFINED_ID)

/* As the kernel gives and takes it, little-endian. There is room for our entries and a mask. */
struct acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[MAX_ENTRIES + HONE_ACL_MAX_GROUPS + 1];
    size_t count;
};

/* Adds to the entry's permissions, making it if need be. */
static void allow(struct acl *acl, unsigned tag, uint32_t id, unsigned permissions)
{
    struct posix_acl_xattr_entry *entry = acl->entries;
    while (entry < acl->entries + acl->count && (le16toh(entry->e_tag) != tag || le32toh(entry->e_id) != id))
        entry++;
    if (entry == acl->entries + acl->count)
        acl->entries[acl->count++] = (struct posix_acl_xattr_entry){ .e_tag = htole16(tag), .e_id = htole32(id) };
    entry->e_perm |= htole16(permissions);
}

/* A file without a list has one that says what its mode does. */
static int read_acl(const char *path, struct acl *acl)
{
    struct stat file;
    ssize_t size = getxattr(path, ATTRIBUTE, acl, sizeof acl->header + MAX_ENTRIES * sizeof *acl->entries);
    if (size >= (ssize_t)sizeof acl->header) {
        acl->count = ((size_t)size - sizeof acl->header) / sizeof *acl->entries;
        return 0;
    }
    if ((size < 0 && errno != ENODATA) || stat(path, &file) != 0)
        return errno;
    acl->header.a_version = htole32(POSIX_ACL_XATTR_VERSION);
    allow(acl, ACL_USER_OBJ, NOBODY, file.st_mode >> 6 & 7);
    allow(acl, ACL_GROUP_OBJ, NOBODY, file.st_mode >> 3 & 7);
    allow(acl, ACL_OTHER, NOBODY, file.st_mode & 7);
    return 0;
}

/* The mask, which limits the owning group and all who are named, is folded into their entries, so that a wider one
 * gives them nothing new. Returns whether a group has lost its entry. */
static bool revoke_groups(struct acl *acl, unsigned permissions)
{
    uint16_t mask = UINT16_MAX;
    size_t kept = 0;
    bool revoked = false;
    for (size_t i = 0; i < acl->count; i++)
        mask = le16toh(acl->entries[i].e_tag) == ACL_MASK ? acl->entries[i].e_perm : mask;
    for (size_t i = 0; i < acl->count; i++) {
        struct posix_acl_xattr_entry entry = acl->entries[i];
        unsigned tag = le16toh(entry.e_tag);
        bool ours = tag == ACL_GROUP && le16toh(entry.e_perm) == permissions;
        if (tag & (ACL_USER | ACL_GROUP_OBJ | ACL_GROUP))
            entry.e_perm &= mask;
        if (!ours && tag != ACL_MASK)
            acl->entries[kept++] = entry;
        revoked |= ours;
    }
    acl->count = kept;
    return revoked;
}

static void add_mask(struct acl *acl)
{
    unsigned tags = 0, mask = 0;
    for (size_t i = 0; i < acl->count; i++) {
        unsigned tag = le16toh(acl->entries[i].e_tag);
        tags |= tag;
        mask |= tag & (ACL_USER | ACL_GROUP_OBJ | ACL_GROUP) ? le16toh(acl->entries[i].e_perm) : 0;
    }
    if (tags & (ACL_USER | ACL_GROUP))
        allow(acl, ACL_MASK, NOBODY, mask);
}

static uint64_t rank(const struct posix_acl_xattr_entry *entry)
{
    return (uint64_t)le16toh(entry->e_tag) << 32 | le32toh(entry->e_id);
}

static int by_rank(const void *a, const void *b)
{
    return (rank(a) > rank(b)) - (rank(a) < rank(b));
}

unsigned hone_acl_owning_group(const char *path)
{
    struct acl acl = { 0 };
    struct stat file;
    unsigned permissions = stat(path, &file) == 0 ? file.st_mode >> 3 & 7 : 0;
    read_acl(path, &acl);
    for (size_t i = 0; i < acl.count; i++)
        if (le16toh(acl.entries[i].e_tag) == ACL_GROUP_OBJ)
            permissions &= le16toh(acl.entries[i].e_perm);
    return permissions;
}

int hone_acl_admit(const char *path, const gid_t *groups, size_t count, unsigned permissions)
{
    struct acl acl = { 0 };
    int error = read_acl(path, &acl);
    if (error || (!revoke_groups(&acl, permissions) && count == 0))
        return error;
    for (size_t i = 0; i < count; i++)
        allow(&acl, ACL_GROUP, groups[i], permissions);
    add_mask(&acl);
    qsort(acl.entries, acl.count, sizeof *acl.entries, by_rank);
    return setxattr(path, ATTRIBUTE, &acl, sizeof acl.header + acl.count * sizeof *acl.entries, 0) == 0 ? 0 : errno;
}

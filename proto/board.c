/* The board's file and its generation. */
#include "proto/board_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Not through a link, since a file that does not look like a board is wiped. */
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

/* Generations start from the clock, so that a new file repeats none that a reader remembers of the old one. */
static uint64_t first_generation(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void make_sound(struct board_file *file)
{
    uint64_t magic = atomic_load(&file->magic);
    if (magic == BOARD_MAGIC)
        return;
    if (magic != 0) {
        atomic_store(&file->dropped, 0);
        for (size_t i = 0; i < HONE_COUNT(file->slots); i++)
            atomic_store(&file->slots[i].state, 0);
    }
    atomic_store(&file->generation, first_generation());
    atomic_store(&file->magic, BOARD_MAGIC);
}

/* Blocks are reserved up front: a write to a hole in a mapped file on a full disk would kill the program. */
static enum hone_status map_file(struct hone_board *board, int fd, struct hone_error *err)
{
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        return hone_fail(err, HONE_IO, "cannot open %s: %m", board->path);
    bool whole = info.st_size >= (off_t)sizeof *board->file;
    if (!S_ISREG(info.st_mode) || (!whole && !board->writable))
        return hone_fail(err, HONE_IO, "%s is not hone's board; remove it", board->path);
    if (!whole && (errno = posix_fallocate(fd, 0, sizeof *board->file)) != 0)
        return hone_fail(err, HONE_IO, "cannot make room for %s: %m", board->path);
    bool was_cut_off = board->guard && atomic_exchange(&board->guard->cut_off, false);
    struct board_file *file = mmap(board->file, sizeof *file, PROT_READ | (board->writable ? PROT_WRITE : 0),
                                   MAP_SHARED | (board->file ? MAP_FIXED : 0), fd, 0);
    if (file == MAP_FAILED) {
        if (was_cut_off)
            board->guard->cut_off = true;
        return hone_fail(err, HONE_IO, "cannot map %s: %m", board->path);
    }
    if (!board->file) {
        board->file = file;
        if (!(board->guard = hone_board_guard(file)))
            return hone_no_memory(err);
    }
    board->device = info.st_dev;
    board->inode = info.st_ino;
    if (board->writable)
        make_sound(file);
    return HONE_OK;
}

static enum hone_status attach(struct hone_board *board, struct hone_error *err)
{
    int fd = board->writable ? open(board->path, O_RDWR | O_CREAT | OPEN_FLAGS, 0644) : -1;
    if (fd < 0 && !board->file)
        board->writable = false;
    if (!board->writable)
        fd = open(board->path, O_RDONLY | OPEN_FLAGS);
    enum hone_status status = map_file(board, fd, err);
    if (fd >= 0)
        close(fd);
    return status;
}

static enum hone_status attach_to_memory(struct hone_board *board, struct hone_error *err)
{
    int fd = memfd_create("hone-board", MFD_CLOEXEC);
    enum hone_status status = map_file(board, fd, err);
    if (fd >= 0)
        close(fd);
    return status;
}

struct hone_board *hone_board_open(const char *path, struct hone_error *err)
{
    struct hone_board *board = calloc(1, sizeof *board);
    if (!board) {
        (void)hone_no_memory(err);
        return NULL;
    }
    board->writable = true;
    pthread_mutex_init(&board->tending, NULL);
    snprintf(board->path, sizeof board->path, "%s", path ? path : "");
    if ((path ? attach : attach_to_memory)(board, err) == HONE_OK)
        return board;
    hone_board_close(board);
    return NULL;
}

void hone_board_close(struct hone_board *board)
{
    if (!board)
        return;
    if (board->guard)
        board->guard->file = NULL;
    if (board->file)
        munmap(board->file, sizeof *board->file);
    pthread_mutex_destroy(&board->tending);
    free(board);
}

bool hone_board_is_writable(const struct hone_board *board)
{
    return board->writable;
}

bool hone_board_is_sound(const struct hone_board *board)
{
    return atomic_load(&board->file->magic) == BOARD_MAGIC && !board->guard->cut_off;
}

void hone_board_tend(struct hone_board *board)
{
    struct stat info;
    struct hone_error ignored; /* The old mapping serves until the path is usable again. */
    pthread_mutex_lock(&board->tending);
    bool same = lstat(board->path, &info) == 0 && info.st_dev == board->device && info.st_ino == board->inode;
    if (!same)
        hone_board_advance(board); /* Others who still map the old file then come here too. */
    if (!same || info.st_size < (off_t)sizeof *board->file || !hone_board_is_sound(board))
        (void)attach(board, &ignored);
    pthread_mutex_unlock(&board->tending);
    /* The daemon watches the file's attributes. */
    if (board->writable && hone_board_is_crowded(board) && !atomic_exchange(&board->file->daemon_called, 1))
        utimensat(AT_FDCWD, board->path, NULL, AT_SYMLINK_NOFOLLOW);
}

uint64_t hone_board_generation(const struct hone_board *board)
{
    return atomic_load_explicit(&board->file->generation, memory_order_acquire);
}

void hone_board_advance(struct hone_board *board)
{
    if (board->writable)
        atomic_fetch_add(&board->file->generation, 1);
}

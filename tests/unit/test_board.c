/* The mapped board, with real files and processes. */
#include "core/random.h"
#include "proto/board.h"
#include "tests/support/home.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BOARD "test.board"
#define REQUESTS ((size_t)4 * HONE_BOARD_SHORT_CAPACITY)
#define WRITERS 4

struct tally {
    uint64_t counts[REQUESTS];
    uint64_t total, dropped;
    uint64_t salt; /* of the requests expected */
};

static struct hone_board *open_board(void)
{
    struct hone_error err;
    struct hone_board *board = hone_board_open(BOARD, &err);
    if (!board)
        give_up("%s", err.message);
    return board;
}

/* Its whole text follows from its number, so that a mix of two is noticed. A few are long. */
static struct hone_board_key request(char text[HONE_BOARD_LONG], size_t number, uint64_t salt)
{
    uint64_t random = number + salt * REQUESTS;
    size_t length = 8 + hone_random_below(&random, (number % 1024 == 7 ? HONE_BOARD_LONG : HONE_BOARD_SHORT) - 7);
    for (size_t i = (size_t)sprintf(text, "%zu ", number); i < length; i++)
        text[i] = (char)('a' + hone_random_below(&random, 26));
    return hone_board_key(text, length);
}

static bool count(struct hone_board *board, size_t number, uint64_t salt)
{
    char text[HONE_BOARD_LONG];
    struct hone_board_key key = request(text, number, salt);
    return hone_board_count(board, &key);
}

static void take(void *context, const struct hone_board_miss *miss)
{
    struct tally *tally = context;
    char text[HONE_BOARD_LONG];
    size_t number = strtoul(miss->text, NULL, 10);
    assert_in_range(number, 0, REQUESTS - 1);
    assert_int_equal(miss->length, request(text, number, tally->salt).length);
    assert_memory_equal(miss->text, text, miss->length);
    assert_true(miss->first <= miss->last);
    tally->counts[number] += miss->count;
    tally->total += miss->count;
}

static struct tally *drain(struct hone_board *board, struct tally *tally, int64_t seconds_from_now)
{
    tally = tally ? tally : memset(kept_memory(sizeof *tally), 0, sizeof *tally);
    tally->dropped += hone_board_drain(board, time(NULL) + seconds_from_now, take, tally);
    return tally;
}

static int ending_of(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void nothing_is_lost_up_to_the_capacity(void **state)
{
    struct hone_board *board = open_board();
    struct tally *tally = drain(board, NULL, 0);
    for (uint64_t seed = 0; seed < 8; seed++) {
        *tally = (struct tally){ .salt = seed };
        for (size_t round = 0; round < 3; round++)
            for (size_t i = 0; i < HONE_BOARD_SHORT_CAPACITY; i++)
                assert_true(i % 3 < round || count(board, i, seed));
        assert_true(hone_board_is_crowded(board));
        drain(board, tally, 0);
        assert_false(hone_board_is_crowded(board));
        assert_int_equal(tally->dropped, 0);
        for (size_t i = 0; i < HONE_BOARD_SHORT_CAPACITY; i++)
            assert_int_equal(tally->counts[i], i % 3 + 1);
    }
    hone_board_close(board);
}

static void a_full_table_counts_what_it_drops(void **state)
{
    static char too_long[HONE_BOARD_LONG + 1];
    struct hone_board *board = open_board();
    struct hone_board_key key = hone_board_key(too_long, sizeof too_long);
    uint64_t refused = 0;
    for (size_t i = 0; i < REQUESTS; i++)
        refused += !count(board, i, 0);
    assert_true(count(board, 0, 0));
    assert_false(hone_board_try_count(board, &key));
    assert_false(hone_board_count(board, &key));

    struct tally *tally = drain(board, NULL, 0);
    assert_in_range(refused, 1, REQUESTS - HONE_BOARD_SHORT_CAPACITY);
    assert_int_equal(tally->dropped, refused + 1);
    assert_int_equal(tally->total, REQUESTS - refused + 1);
    assert_int_equal(tally->counts[0], 2);
    assert_int_equal(drain(board, NULL, 0)->dropped, 0);
    hone_board_close(board);
}

/* Half of all misses go to four requests, so that writers and the drain meet on the same slots. */
static size_t draw(uint64_t *random)
{
    return hone_random_below(random, hone_random(random) % 2 ? 4 : 300);
}

static void racing_processes_create_it_and_lose_nothing(void **state)
{
    enum { EACH = 60000 };
    pid_t writers[WRITERS];
    for (uint64_t i = 0; i < WRITERS; i++) {
        if ((writers[i] = fork()) != 0)
            continue;
        struct hone_board *own = hone_board_open(BOARD, &(struct hone_error){ 0 });
        uint64_t random = i;
        for (int n = 0; own && n < EACH; n++)
            count(own, draw(&random), 0);
        _exit(!own);
    }
    struct hone_board *board = open_board();
    struct tally *tally = drain(board, NULL, 0);
    for (size_t i = 0; i < WRITERS; i++) {
        int status;
        while (waitpid(writers[i], &status, WNOHANG) == 0)
            drain(board, tally, 0);
        assert_int_equal(status, 0);
    }
    drain(board, tally, 0);
    assert_int_equal(tally->dropped, 0);
    for (uint64_t i = 0; i < WRITERS; i++) {
        uint64_t random = i;
        for (int n = 0; n < EACH; n++)
            tally->counts[draw(&random)]--;
    }
    for (size_t i = 0; i < REQUESTS; i++)
        assert_int_equal(tally->counts[i], 0);
    hone_board_close(board);
}

static void count_until_killed(struct hone_board *board, _Atomic uint64_t *begun, uint64_t random)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) {
        size_t number = hone_random_below(&random, REQUESTS);
        begun[number]++;
        count(board, number, 0);
    }
}

/* The drain's clock runs ahead, so it also takes the slots of writers that are alive and in the middle of writing. */
static void killed_and_robbed_writers_invent_nothing(void **state)
{
    struct hone_board *board = open_board();
    struct tally *tally = drain(board, NULL, 0);
    _Atomic uint64_t *begun =
        mmap(NULL, REQUESTS * sizeof *begun, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (uint64_t seed = 0; seed < 40; seed++) {
        uint64_t enough = tally->total + 500 + 37 * seed;
        pid_t writer = fork();
        if (writer == 0)
            count_until_killed(board, begun, seed);
        while (tally->total < enough)
            drain(board, tally, 60);
        kill(writer, SIGKILL);
        assert_int_equal(ending_of(writer), 128 + SIGKILL);
    }
    drain(board, tally, 60);
    uint64_t all = 0;
    for (size_t i = 0; i < REQUESTS; i++) {
        assert_true(tally->counts[i] <= begun[i]);
        all += begun[i];
    }
    assert_in_range(tally->total + tally->dropped, all - 40, all);
    munmap((void *)begun, REQUESTS * sizeof *begun);
    hone_board_close(board);
}

static void a_writer_that_dies_halfway_holds_nobody_up(void **state)
{
    struct hone_board *board = open_board();
    pid_t writer = fork();
    if (writer == 0) {
        char *text = mmap(NULL, HONE_BOARD_LONG, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        struct hone_board_key key = request(text, 5, 0);
        mprotect(text, HONE_BOARD_LONG, PROT_NONE);
        prctl(PR_SET_DUMPABLE, 0);
        signal(SIGSEGV, SIG_DFL);
        _exit(hone_board_count(board, &key));
    }
    assert_int_equal(ending_of(writer), 128 + SIGSEGV);
    assert_true(count(board, 5, 0));

    struct tally *tally = drain(board, NULL, 0);
    assert_int_equal(tally->counts[5], 1);
    assert_int_equal(tally->dropped, 0); /* It may only be slow. */
    assert_int_equal(drain(board, tally, 60)->dropped, 1);
    assert_int_equal(drain(board, tally, 60)->dropped, 1);
    assert_int_equal(tally->total, 1);
    hone_board_close(board);
}

static void counting_makes_no_system_call(void **state)
{
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
    };
    char text[HONE_BOARD_LONG];
    struct hone_board *board = open_board();
    struct hone_board_key key = request(text, 3, 0);
    pid_t writer = fork();
    if (writer == 0) {
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ HONE_COUNT(only_exit), only_exit }) != 0)
            _exit(1);
        for (int i = 0; i < 1000 && hone_board_generation(board); i++)
            hone_board_count(board, &key);
        syscall(SYS_exit_group, 0);
    }
    assert_int_equal(ending_of(writer), 0);
    assert_int_equal(drain(board, NULL, 0)->counts[3], 1000);
    hone_board_close(board);
}

static void scribble(off_t from, off_t size, uint64_t seed)
{
    unsigned char *noise = kept_memory((size_t)size);
    int fd = open(BOARD, O_WRONLY | O_CREAT, 0600);
    for (off_t i = 0; i < size; i++)
        noise[i] = (unsigned char)hone_random(&seed);
    assert_int_equal(pwrite(fd, noise, (size_t)size, from), size);
    close(fd);
}

static void a_damaged_file_yields_no_request_and_works_again(void **state)
{
    static const struct {
        off_t from, size;
    } damage[] = { { 0, 1 }, { 0, 100 }, { 0, 300000 }, { 8, 300000 }, { 4096, 5000 }, { 0, 5 << 20 } };
    for (size_t i = 0; i < HONE_COUNT(damage); i++) {
        unlink(BOARD);
        scribble(damage[i].from, damage[i].size, i);
        struct hone_board *board = open_board();
        assert_int_equal(drain(board, NULL, 0)->total, 0);
        for (size_t n = 0; n < 1000; n++)
            assert_true(count(board, n, 0));
        struct tally *tally = drain(board, NULL, 0);
        assert_int_equal(tally->total, 1000);
        assert_int_equal(tally->dropped, 0);
        hone_board_close(board);
    }
}

static void a_mapping_follows_its_path(void **state)
{
    struct hone_board *first = open_board(), *second = open_board();
    uint64_t generation = hone_board_generation(second);
    hone_board_tend(first);
    assert_int_equal(hone_board_generation(second), generation);

    for (int mishap = 0; mishap < 3; mishap++) {
        generation = hone_board_generation(second);
        if (mishap == 2)
            scribble(0, 64, 1);
        else
            assert_int_equal(mishap ? truncate(BOARD, 0) : unlink(BOARD), 0);
        hone_board_tend(first);
        assert_int_not_equal(hone_board_generation(second), generation);
        hone_board_tend(second);
        hone_board_advance(first);
        assert_int_equal(hone_board_generation(second), hone_board_generation(first));
        assert_true(hone_board_generation(second) > generation);
        assert_true(count(second, 1, 0));
        assert_int_equal(drain(first, NULL, 0)->counts[1], 1);
    }
    hone_board_close(first);
    hone_board_close(second);
}

/* cmocka handles SIGBUS itself during a test, and puts that right afterwards. */
static void any_use_survives_a_truncation_and_the_board_works_again(void **state)
{
    static const off_t sizes[] = { 0, 8, 4096, 1 << 20 };
    signal(SIGBUS, SIG_DFL);
    hone_board_survive_truncation();
    struct hone_board *board = open_board(), *other = open_board();
    for (size_t i = 0; i < 4 * HONE_COUNT(sizes); i++) {
        uint64_t generation = hone_board_generation(board);
        assert_int_equal(truncate(BOARD, sizes[i / 4]), 0);
        if (i % 4 == 0)
            hone_board_advance(board);
        else if (i % 4 == 1)
            drain(board, NULL, 0);
        for (size_t n = 0; i % 4 == 2 && n < 100; n++)
            count(board, n, 0);
        if (sizes[i / 4] == 0) {
            assert_int_not_equal(hone_board_generation(board), generation);
            assert_false(hone_board_is_sound(board));
        }
        hone_board_tend(other);
        hone_board_tend(board);
        assert_true(hone_board_is_sound(board));
        drain(other, NULL, 0);
        assert_true(count(board, 1, 0));
        assert_int_equal(drain(other, NULL, 0)->counts[1], 1);
    }
    hone_board_close(board);
    hone_board_close(other);
}

static void leave(int signal)
{
    _exit(7);
}

static int ending_after_own_bus_error(void (*handler)(int))
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        signal(SIGBUS, handler);
        hone_board_survive_truncation();
        open_board();
        _exit(*(volatile char *)mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0));
    }
    return ending_of(child);
}

static void other_bus_errors_are_the_programs_own(void **state)
{
    assert_int_equal(ending_after_own_bus_error(SIG_DFL), 128 + SIGBUS);
    assert_int_equal(ending_after_own_bus_error(leave), 7);
}

static bool only_reads(uint64_t generation)
{
    struct hone_board *board = hone_board_open(BOARD, &(struct hone_error){ 0 });
    if (!board || hone_board_is_writable(board) || count(board, 1, 0))
        return false;
    hone_board_tend(board);
    hone_board_advance(board);
    return hone_board_generation(board) == generation;
}

static void a_read_only_board_gives_its_generation(void **state)
{
    struct hone_board *board = open_board();
    assert_int_equal(chmod(".", 0755) | chmod(BOARD, 0444), 0);
    pid_t reader = fork();
    if (reader == 0) /* Permissions do not bind root. */
        _exit((getuid() == 0 && setuid(65534) != 0) || !only_reads(hone_board_generation(board)));
    assert_int_equal(ending_of(reader), 0);
    assert_int_equal(drain(board, NULL, 0)->total, 0);
    hone_board_close(board);
}

static void a_link_to_another_file_is_left_alone(void **state)
{
    struct hone_error err;
    write_file("notes", "not a board");
    assert_int_equal(symlink("notes", BOARD), 0);
    assert_null(hone_board_open(BOARD, &err));
    assert_contains(err.message, BOARD);
    assert_string_equal(read_file("notes"), "not a board");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(nothing_is_lost_up_to_the_capacity),
        home_test(a_full_table_counts_what_it_drops),
        home_test(racing_processes_create_it_and_lose_nothing),
        home_test(killed_and_robbed_writers_invent_nothing),
        home_test(a_writer_that_dies_halfway_holds_nobody_up),
        home_test(counting_makes_no_system_call),
        home_test(a_damaged_file_yields_no_request_and_works_again),
        home_test(a_mapping_follows_its_path),
        home_test(any_use_survives_a_truncation_and_the_board_works_again),
        home_test(other_bus_errors_are_the_programs_own),
        home_test(a_read_only_board_gives_its_generation),
        home_test(a_link_to_another_file_is_left_alone),
    };
    return cmocka_run_group_tests_name("board", tests, NULL, NULL);
}

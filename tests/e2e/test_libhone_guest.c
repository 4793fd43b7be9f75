/* libhone as a guest in another's process: what a lookup costs it, and its threads, forks and locale. */
#include "core/random.h"
#include "proto/board.h"
#include "tests/support/library.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_long allocations, system_calls;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
void __sanitizer_malloc_hook(const volatile void *memory, size_t size);
void __sanitizer_malloc_hook(const volatile void *memory, size_t size)
{
    allocations++;
}
#else
/* These take the place of the C library's in every library of the process. */
#define COUNTED(name, real, parameters, arguments)                                                                     \
    void *real parameters;                                                                                             \
    void *name parameters                                                                                              \
    {                                                                                                                  \
        allocations++;                                                                                                 \
        return real arguments;                                                                                         \
    }
COUNTED(malloc, __libc_malloc, (size_t size), (size))
COUNTED(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, __libc_realloc, (void *memory, size_t size), (memory, size))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
#endif

static void count_system_call(int signal)
{
    system_calls++;
}

/* From now on every system call is counted in place of being made, except those that end a handler or the process. */
static bool count_system_calls(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return sigaction(SIGSYS, &(struct sigaction){ .sa_handler = count_system_call }, NULL) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ HONE_COUNT(steps), steps }) == 0;
}

/* The exit status of a fork that runs `work`. */
static int in_child(int (*work)(void))
{
    int how = 0;
    pid_t child = fork();
    if (child == 0)
        syscall(SYS_exit_group, work());
    assert_int_equal(waitpid(child, &how, 0), child);
    return WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
}

static bool is_answer_for(const struct hone_answer *answer, int64_t k)
{
    const char *stated = answer ? strstr(answer->json, "\"k\":") : NULL;
    return stated && strtoll(stated + strlen("\"k\":"), NULL, 10) == k;
}

static bool answers(int64_t k)
{
    const struct hone_answer *answer = hone_look_up(simulated, SIZES(64, 64, k), NULL);
    bool right = is_answer_for(answer, k);
    hone_answer_release(answer);
    return right;
}

enum { FREE, WRONG, NOT_COUNTING, ALLOCATED, CALLED_SYSTEM };

static int repeat_lookups(void)
{
    bool right = true;
    allocations = 0;
    for (int64_t k = 1; k <= 100; k++)
        right &= answers(k);
    if (allocations == 0 || !count_system_calls())
        return NOT_COUNTING;
    syscall(SYS_getppid);
    if (system_calls != 1)
        return NOT_COUNTING;
    allocations = system_calls = 0;
    for (int64_t i = 0; i < 10000; i++)
        right &= answers(1 + i % 100);
    return allocations ? ALLOCATED : system_calls ? CALLED_SYSTEM : right ? FREE : WRONG;
}

static void a_repeated_lookup_makes_no_allocation_or_system_call(void **state)
{
    expect_hone(0, "tune gemm m=64 n=64 k=64 --trials 1 " ON_SIMULATOR);
    expect_hone(0, "stop");
    assert_int_equal(in_child(repeat_lookups), FREE);
    assert_int_equal(miss_count("k", 65), 101);
}

#define THREADS 8
#define SHAPES 6

static atomic_bool enough;
static atomic_long lookups, wrong;
static _Atomic(const struct hone_answer *) passed[SHAPES];

/* Keeps some answers for a while, and leaves others for another thread to release. */
static void *keep_looking_up(void *seed)
{
    const struct hone_answer *held[2 * SHAPES] = { NULL };
    while (!enough) {
        size_t at = hone_random_below(seed, HONE_COUNT(held));
        int64_t k = 1 + (int64_t)(at % SHAPES);
        wrong += held[at] && !is_answer_for(held[at], k);
        hone_answer_release(held[at]);
        held[at] = hone_look_up(simulated, SIZES(64, 64, k), NULL);
        wrong += !is_answer_for(held[at], k);
        if (hone_random_below(seed, 4) == 0)
            held[at] = atomic_exchange(&passed[at % SHAPES], held[at]);
        lookups++;
    }
    for (size_t at = 0; at < HONE_COUNT(held); at++)
        hone_answer_release(held[at]);
    return NULL;
}

static int look_up_new_shape(void)
{
    return answers(777) && answers(1) ? FREE : WRONG;
}

static void threads_share_a_query_through_new_generations_and_forks(void **state)
{
    struct hone_error err;
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    expect_hone(0, "devices");
    struct hone_board *board = hone_board_open("hone.board", &err);
    for (size_t i = 0; i < THREADS; i++) {
        seeds[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, keep_looking_up, &seeds[i]), 0);
    }
    for (int generation = 0; generation < 60; generation++) {
        long target = lookups + 500;
        wait_until(lookups > target);
        hone_board_advance(board);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* Their allocators do not survive such a fork. */
        wrong += generation % 10 == 0 && in_child(look_up_new_shape) != FREE;
#endif
    }
    enough = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SHAPES; i++)
        hone_answer_release(passed[i]);
    hone_board_close(board);
    assert_int_equal(wrong, 0);
    assert_int_equal(in_child(look_up_new_shape), FREE);
}

static void a_lookup_installs_no_signal_handler(void **state)
{
    signal(SIGBUS, SIG_DFL); /* cmocka has one of its own during a test. */
    expect_hone(0, "best gemm m=64 n=64 k=16 " ON_SIMULATOR);
    assert_true(answers(16));
    assert_ptr_equal(signal(SIGBUS, SIG_DFL), SIG_DFL);
}

static void the_daemon_survives_a_truncated_board(void **state)
{
    pid_t daemon = daemon_pid();
    for (int k = 16; k <= 32; k += 16) {
        expect_hone(0, "best gemm m=64 n=64 k=%d " ON_SIMULATOR, k);
        assert_int_equal(truncate("hone.board", 0), 0);
        expect_hone(0, "best gemm m=64 n=64 k=%d " ON_SIMULATOR, k);
        expect_hone(0, "tune gemm m=64 n=64 k=%d --trials 1 " ON_SIMULATOR, k);
    }
    assert_int_equal(look_up(simulated, SIZES(64, 64, 32))->match, HONE_ANSWER_EXACT);
    assert_int_equal(daemon_pid(), daemon);
}

static void a_decimal_comma_changes_no_number(void **state)
{
    write_file("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    write_file("charmap.txt", "<code_set_name> TINY\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    finish(start("/usr/bin/localedef", "--force -f ./charmap.txt -i ./comma.txt ./comma"));
    write_operation("kernel void run(global float *out) { out[0] = SCALE; }",
                    "'params': {'SCALE': [0.5]}, 'launches': [{'kernel': 'run', 'global': [1], 'args': ['out']}],"
                    "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'int(n * 0.25)', 'access': 'write'}]");
    tune_mine(0, "n=4");
    set_variable("LOCPATH", getenv("HONE_HOME"));
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    const struct hone_answer *answer = look_up(prepare(client, "mine", "n", NULL), SIZES(8));
    const char *own = format("%.1f", 0.5);
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(own, "0,5");
    assert_contains(answer->source, "#define SCALE 0.5\n");
    assert_string_equal(hone_answer_setting(answer, "SCALE")->text, "0.5");
    assert_int_equal(answer->arguments[0].bytes, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        library_test(a_repeated_lookup_makes_no_allocation_or_system_call),
        library_test(threads_share_a_query_through_new_generations_and_forks),
        library_test(a_lookup_installs_no_signal_handler),
        library_test(the_daemon_survives_a_truncated_board),
        library_test(a_decimal_comma_changes_no_number),
    };
    return cmocka_run_group_tests_name("libhone as a guest", tests, NULL, NULL);
}

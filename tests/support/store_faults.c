#include "tests/support/store_faults.h"

#include "proto/blob.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct disk_faults *disk;
static sqlite3 *other_program;

int fault_setup(void **state)
{
    if (job_setup(state) != 0)
        return -1;
    int fd = open(DISK_FAULTS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || ftruncate(fd, sizeof *disk) != 0)
        return -1;
    disk = mmap(NULL, sizeof *disk, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return disk == MAP_FAILED ? -1 : 0;
}

int fault_teardown(void **state)
{
    heal_disk();
    close_other_program();
    munmap(disk, sizeof *disk);
    return home_teardown(state);
}

void heal_disk(void)
{
    for (size_t i = 0; i < DISK_FAULT_COUNT; i++)
        disk->per_mille[i] = 0;
}

struct process *launch_faulty_daemon(void)
{
    return start("tests/faults/honed", "%s", "");
}

struct process *start_faulty_daemon(void)
{
    struct process *daemon = launch_faulty_daemon();
    await_output(daemon, "listening on");
    return daemon;
}

void open_other_program(const char *sql)
{
    assert_int_equal(sqlite3_open(at_home("hone.db"), &other_program), SQLITE_OK);
    sqlite3_busy_timeout(other_program, 1000 * PATIENCE_SECONDS);
    sqlite3_db_config(other_program, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (sqlite3_exec(other_program, sql, NULL, NULL, NULL) != SQLITE_OK)
        give_up("%s: %s", sql, sqlite3_errmsg(other_program));
}

void close_other_program(void)
{
    sqlite3_close(other_program);
    other_program = NULL;
}

static const char *hash_of(const char *name)
{
    struct hone_hash hash = hone_hash_bytes("", 0);
    int fd = open(at_home(name), O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        assert_true(hone_hash_file(fd, &hash));
        close(fd);
    }
    return format("%s", hash.text);
}

const char *store_bytes(void)
{
    return format("%s %s", hash_of("hone.db"), hash_of("hone.db-wal"));
}

void swap_page(long page, char bytes[PAGE_BYTES])
{
    char old[PAGE_BYTES];
    int fd = open(at_home("hone.db"), O_RDWR | O_CLOEXEC);
    assert_int_equal(pread(fd, old, PAGE_BYTES, (page - 1) * PAGE_BYTES), PAGE_BYTES);
    assert_int_equal(pwrite(fd, bytes, PAGE_BYTES, (page - 1) * PAGE_BYTES), PAGE_BYTES);
    close(fd);
    memcpy(bytes, old, PAGE_BYTES);
}

long root_page(const char *name)
{
    return strtol(query("SELECT rootpage FROM sqlite_schema WHERE name = '%s'", name), NULL, 10);
}

void assert_nothing_doubled(void)
{
    assert_string_equal(query("PRAGMA integrity_check"), "ok");
    assert_string_equal(query("PRAGMA foreign_key_check"), "");
    assert_string_equal(query("SELECT config FROM trials GROUP BY problem_id, device_id, operation_id, config, method"
                              " HAVING count(*) > 1"),
                        "");
    assert_string_equal(query("SELECT id FROM trials t WHERE status = 'ok' AND"
                              " (SELECT count(*) FROM sample_sets WHERE trial_id = t.id AND stage = 'search') != 1"),
                        "");
}

void assert_trials_kept(struct wire *wire, long long job, const cJSON *reported)
{
    static const char *const identity[] = { "shape", "operation", "config", "status" };
    const cJSON *now = json_at(wire_call(wire, "trials", format("{'job': %lld}", job)), "result.trials")->child, *then;
    cJSON_ArrayForEach (then, reported) {
        if (!now)
            give_up("job %lld has lost %s", job, print_json(then));
        for (size_t i = 0; i < HONE_COUNT(identity); i++)
            assert_string_equal(print_json(json_at(now, identity[i])), print_json(json_at(then, identity[i])));
        now = now->next;
    }
}

#include "tests/slurm/cluster.h"

#include "core/clock.h"
#include "proto/paths.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not under TMPDIR: munged wants a short path that everyone may search. */
static char root[] = "/tmp/hone-slurm-XXXXXX";
static pid_t munge, controller, node;
static int controller_port, node_port;
static bool cleanly_ended;

static const char fixed_settings[] = "ClusterName=test\n"
                                     "SlurmctldHost=localhost(127.0.0.1)\n"
                                     "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n"
                                     "ProctrackType=proctrack/linuxproc\n"
                                     "TaskPlugin=task/none\n"
                                     "MpiDefault=none\n"
                                     "MailProg=/bin/true\n"
                                     "SelectType=select/cons_tres\n"
                                     "SelectTypeParameters=CR_CPU\n"
                                     "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0\n"
                                     "SlurmdParameters=config_overrides\n"
                                     "ReturnToService=2\n"
                                     "PreemptType=preempt/partition_prio\n"
                                     "PreemptMode=CANCEL\n"
                                     "GresTypes=widget\n"
                                     "NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 Gres=widget:4\n"
                                     "PartitionName=night Nodes=ALL Default=YES\n"
                                     "PartitionName=spare Nodes=ALL\n"
                                     "PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF\n";

static char *in_root(const char *name)
{
    return format("%s/%s", root, name);
}

/* The socket stays open until both ports are chosen, so that they differ. */
static int take_port(int *port)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    *port = ntohs(address.sin_port);
    return fd;
}

static bool listens_on_loopback(int port)
{
    return strstr(read_file("/proc/net/tcp"), format(" %08X:%04X 00000000:0000 0A", htonl(INADDR_LOOPBACK), port));
}

static void write_settings(void)
{
    const struct passwd *user = getpwuid(getuid());
    if (!user)
        give_up("Slurm needs a user with a name");
    int first = take_port(&controller_port), second = take_port(&node_port);
    close(first);
    close(second);
    write_file(in_root("slurm.conf"), format("SlurmUser=%2$s\nSlurmdUser=%2$s\nSlurmctldPort=%3$d\nSlurmdPort=%4$d\n"
                                             "AuthInfo=socket=%1$s/munge.sock\nTaskProlog=%1$s/prolog\n"
                                             "StateSaveLocation=%1$s/state\nSlurmdSpoolDir=%1$s/spool\n"
                                             "SlurmctldPidFile=%1$s/slurmctld.pid\nSlurmdPidFile=%1$s/slurmd.pid\n"
                                             "SlurmctldLogFile=%1$s/slurmctld.log\nSlurmdLogFile=%1$s/slurmd.log\n%5$s",
                                             root, user->pw_name, controller_port, node_port, fixed_settings));
    write_file(in_root("prolog"), "#!/bin/sh\n[ -z \"$TEST_PROLOG\" ] || . \"$TEST_PROLOG\"\n");
    assert_int_equal(chmod(in_root("prolog"), 0700) | mkdir(in_root("state"), 0700) | mkdir(in_root("spool"), 0700), 0);
}

/* Unlike start(), it outlives a test, but not this process. */
static pid_t start_daemon(char *const *words)
{
    const char *log = in_root("daemons.log");
    pid_t pid = fork();
    if (pid < 0)
        give_up("cannot fork");
    if (pid > 0)
        return pid;
    int fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("LD_PRELOAD", HONE_BUILD_DIR "/tests/slurm/localhost.so", true);
    if (fd >= 0 && dup2(fd, STDOUT_FILENO) >= 0 && dup2(fd, STDERR_FILENO) >= 0 && chdir(root) == 0)
        execv(words[0], words);
    perror(words[0]);
    _exit(127);
}

static bool is_running(pid_t pid)
{
    if (waitpid(pid, NULL, WNOHANG) != 0)
        give_up("a daemon of the cluster has ended; is 'make deps-slurm' done?\n%s", read_file(in_root("daemons.log")));
    return true;
}

static void stop_daemon(pid_t *pid)
{
    if (*pid > 0 && waitpid(*pid, NULL, WNOHANG) == 0 && kill(*pid, SIGTERM) == 0)
        waitpid(*pid, NULL, 0);
    *pid = 0;
}

static void start_munge(void)
{
    int how;
    waitpid(start_daemon((char *[]){ "/usr/sbin/mungekey", "--create", "--keyfile", in_root("munge.key"), NULL }), &how,
            0);
    munge = start_daemon((char *[]){ "/usr/sbin/munged", "--foreground", "--key-file", in_root("munge.key"), "--socket",
                                     in_root("munge.sock"), "--pid-file", in_root("munge.pid"), "--seed-file",
                                     in_root("munge.seed"), "--origin", "127.0.0.1", NULL });
    wait_until(is_running(munge) && access(in_root("munge.pid"), F_OK) == 0);
}

void start_controller(void)
{
    controller = start_daemon((char *[]){ "/usr/sbin/slurmctld", "-D", "-f", in_root("slurm.conf"), NULL });
    wait_until(is_running(controller) && listens_on_loopback(controller_port));
}

void stop_controller(void)
{
    stop_daemon(&controller);
}

const char *slurm(const char *fmt, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, fmt);
    return expect_exit(0, start("/usr/bin/env", "%s", command))->out;
}

/* The settings of any cluster that this machine belongs to. */
static void forget_other_clusters(void)
{
    static const char *const prefixes[] = { "SLURM", "SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_" };
    for (size_t i = 0; i < HONE_COUNT(prefixes); i++)
        for (char **entry = environ; *entry;) {
            bool matches = strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0;
            if (matches)
                unsetenv(format("%.*s", (int)strcspn(*entry, "="), *entry));
            entry = matches ? environ : entry + 1;
        }
}

int cluster_setup(void **state)
{
    if (!mkdtemp(root) || chmod(root, 0711) != 0 || chdir(root) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return -1;
    forget_other_clusters();
    setenv("SLURM_CONF", in_root("slurm.conf"), true);
    write_settings();
    start_munge();
    start_controller();
    node = start_daemon((char *[]){ "/usr/sbin/slurmd", "-D", "-f", in_root("slurm.conf"), NULL });
    wait_until(is_running(node) && listens_on_loopback(node_port) &&
               strcmp(slurm("sinfo --noheader --partition=night --format=%%T"), "idle\n") == 0);
    end_processes();
    return release_kept(state);
}

int cluster_test_teardown(void **state)
{
    end_processes();
    if (!controller)
        start_controller();
    for (double since = 0; slurm("squeue --noheader")[0]; keep_waiting(&since, "an empty queue"))
        slurm("scancel --quiet --user=%d", (int)getuid());
    return home_teardown(state);
}

int cluster_teardown(void **state)
{
    stop_daemon(&node);
    stop_daemon(&controller);
    stop_daemon(&munge);
    wait_until(waitpid(-1, NULL, WNOHANG) < 0); /* Orphans come to us. */
    cleanly_ended = chdir("/") == 0;
    hone_remove_tree(root);
    return release_kept(state);
}

bool cluster_left_nothing(void)
{
    return cleanly_ended;
}

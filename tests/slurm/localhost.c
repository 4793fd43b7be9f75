/* Preloaded into the test's Slurm daemons. They listen either on every address or on that of the host's name, which in
 * a container is not the loopback one. */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t len)
{
    snprintf(name, len, "localhost");
    return 0;
}
